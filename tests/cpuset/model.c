/* Seeded properties of parser, formatter and algebra, against an array of booleans. */
#include "support/test.h"

#include <stdio.h>
#include <string.h>

struct model {
    bool has[FABOSD_CPU_MAX];
};

static uint64_t seed = 1;
static char text[FABOSD_CPUSET_TEXT_MAX + 8];

static int below(int bound)
{
    return (int)random_below(&seed, (uint32_t)bound);
}

#define ONE_OF(array) ((array)[below(COUNT(array))])

/* Small numbers as often as large ones. */
static int any_scale_below(int bound)
{
    const int scaled = 2 << below(13);
    return below(scaled < bound ? scaled : bound);
}

static void check_matches(const struct fabosd_cpuset *set, const struct model *model)
{
    int wrong_cpu = -1;
    for (int cpu = 0; cpu < FABOSD_CPU_MAX; cpu++) {
        if (fabosd_cpuset_has(set, cpu) != model->has[cpu])
            wrong_cpu = cpu;
    }
    CHECK_EQ(wrong_cpu, -1);
}

static struct fabosd_cpuset random_set(struct model *model)
{
    struct fabosd_cpuset set = {0};
    const int span = 1 + any_scale_below(FABOSD_CPU_MAX);
    const int base = below(2) ? 0 : FABOSD_CPU_MAX - span;
    *model = (struct model){0};
    for (int steps = any_scale_below(4 * span); steps > 0; steps--) {
        const int cpu = base + below(span);
        model->has[cpu] = below(4) != 0;
        (void)(model->has[cpu] ? fabosd_cpuset_add : fabosd_cpuset_remove)(&set, cpu);
    }
    return set;
}

/* Appends one item in a random spelling. */
static char *add_item(char *end, struct model *model)
{
    static const char *const dashes[] = {"-", " - ", "\t-", "\xe2\x80\x93"};
    static const char *const separators[] = {",", " ", ", ", ",,", "\r\n", "\xc2\xa0"};
    const int form = below(4);
    const int first = any_scale_below(FABOSD_CPU_MAX);
    const int last = form > 0 ? first + any_scale_below(FABOSD_CPU_MAX - first) : first;
    const int group = form > 1 ? 1 + any_scale_below(below(2) ? 130 : FABOSD_CPU_MAX) : 1;
    const int used = form > 2 ? below(group + 1) : 1;
    end += sprintf(end, "%0*d", below(5), first);
    if (form > 0)
        end += sprintf(end, "%s%d", ONE_OF(dashes), last);
    if (form == 2)
        end += sprintf(end, ":%d", group);
    if (form == 3)
        end += sprintf(end, " : %d/%d", used, group);
    for (int cpu = first; cpu <= last; cpu++)
        model->has[cpu] |= (cpu - first) % group < used;
    return stpcpy(end, ONE_OF(separators));
}

TEST(random_lists_parse_as_the_model_says)
{
    for (int round = test_rounds(1500); round > 0; round--) {
        struct model model = {0};
        char *end = text;
        for (int items = 1 + below(4); items > 0; items--)
            end = add_item(end, &model);
        const struct fabosd_cpuset set = cpus_of(text);
        check_matches(&set, &model);
    }
}

static void write_list(char *end, const struct model *model)
{
    const char *separator = "";
    *end = '\0';
    for (int cpu = 0; cpu < FABOSD_CPU_MAX; cpu++) {
        const bool starts = cpu == 0 || !model->has[cpu - 1];
        const bool ends = cpu == FABOSD_CPU_MAX - 1 || !model->has[cpu + 1];
        if (model->has[cpu] && (starts || ends)) {
            end += sprintf(end, "%s%d", starts ? separator : "-", cpu);
            separator = ",";
        }
    }
}

static void write_mask(char *end, const struct model *model, bool kernel)
{
    const int unit = kernel ? 32 : 4;
    int top = FABOSD_CPU_MAX - 1;
    while (top > 0 && !model->has[top])
        top--;
    end = stpcpy(end, kernel ? "" : "0x");
    for (int cpu = top / unit * unit + unit - 4; cpu >= 0; cpu -= 4) {
        const bool *bits = &model->has[cpu];
        *end++ = "0123456789abcdef"[bits[0] + 2 * bits[1] + 4 * bits[2] + 8 * bits[3]];
        if (kernel && cpu % 32 == 0 && cpu > 0)
            *end++ = ',';
    }
    *end = '\0';
}

TEST(random_sets_format_as_the_model_says_and_parse_back)
{
    static char expected[FABOSD_CPUSET_TEXT_MAX];
    for (int round = test_rounds(600); round > 0; round--) {
        struct model model;
        const struct fabosd_cpuset set = random_set(&model);
        const enum fabosd_cpuset_style style = (enum fabosd_cpuset_style)(round % 3);
        const bool kernel = style == FABOSD_CPUSET_KERNEL_MASK;
        if (style == FABOSD_CPUSET_LIST)
            write_list(expected, &model);
        else
            write_mask(expected, &model, kernel);
        char *formatted = stpcpy(text, kernel ? "mask:" : "");
        CHECK_EQ(fabosd_cpuset_format(&set, style, formatted, sizeof expected), strlen(expected));
        CHECK_STR(formatted, expected);
        const struct fabosd_cpuset parsed = cpus_of(text);
        check_matches(&parsed, &model);
    }
}

TEST(random_sets_are_walked_as_the_model_says)
{
    for (int round = test_rounds(200); round > 0; round--) {
        struct model model;
        const struct fabosd_cpuset set = random_set(&model);
        int count = 0;
        int last = -ENOENT;
        for (int cpu = 0; cpu < FABOSD_CPU_MAX; cpu++) {
            if (model.has[cpu]) {
                CHECK_EQ(fabosd_cpuset_next(&set, last), cpu);
                CHECK_EQ(fabosd_cpuset_nth(&set, count++), cpu);
                last = cpu;
            }
        }
        CHECK_EQ(fabosd_cpuset_next(&set, last), -ENOENT);
        CHECK_EQ(fabosd_cpuset_nth(&set, count), -ENOENT);
        CHECK_EQ(fabosd_cpuset_count(&set), count);
        CHECK_EQ(fabosd_cpuset_last(&set), last);
        CHECK_EQ(fabosd_cpuset_is_empty(&set), count == 0);
    }
}

TEST(random_pairs_combine_as_the_model_says)
{
    for (int round = test_rounds(300); round > 0; round--) {
        struct model in_a;
        struct model in_b;
        struct model either;
        struct model both;
        struct model only_a;
        const struct fabosd_cpuset a = random_set(&in_a);
        const struct fabosd_cpuset b = random_set(&in_b);
        for (int cpu = 0; cpu < FABOSD_CPU_MAX; cpu++) {
            either.has[cpu] = in_a.has[cpu] || in_b.has[cpu];
            both.has[cpu] = in_a.has[cpu] && in_b.has[cpu];
            only_a.has[cpu] = in_a.has[cpu] && !in_b.has[cpu];
        }
        CHECK_EQ(fabosd_cpuset_equal(&a, &b), memcmp(&in_a, &in_b, sizeof in_a) == 0);
        CHECK_EQ(fabosd_cpuset_is_subset(&a, &b), memchr(&only_a, true, sizeof only_a) == NULL);
        CHECK_EQ(fabosd_cpuset_intersects(&a, &b), memchr(&both, true, sizeof both) != NULL);

        struct fabosd_cpuset out = a;
        fabosd_cpuset_or(&out, &out, &b);
        check_matches(&out, &either);
        fabosd_cpuset_and(&out, &a, &b);
        check_matches(&out, &both);
        out = b;
        fabosd_cpuset_minus(&out, &a, &out);
        check_matches(&out, &only_a);
    }
}

TEST(random_junk_is_parsed_or_explained)
{
    static const char *const pieces[] = {
        "0",        "1",
        "7",        "64",
        "8191",     "00000000",
        "-",        ":",
        "/",        ",",
        " ",        "\n",
        "0x",       "mask:",
        "f",        "\033",
        "\xe2\x80", "\xe2\x80\x93",
        "\xc2",     "\xef\xbb\xbf",
        "%s",
    };
    for (int round = test_rounds(30000); round > 0; round--) {
        struct fabosd_cpuset set = {.words = {77}};
        struct fabosd_error err = {.offset = SIZE_MAX};
        char *end = text;
        for (int count = 1 + below(7); count > 0; count--)
            end = stpcpy(end, ONE_OF(pieces));
        const int rc = fabosd_cpuset_parse(&set, text, &err);
        if (rc == 0)
            continue;
        CHECK(rc == -EINVAL || rc == -ERANGE);
        CHECK(set.words[0] == 77 && err.offset <= (size_t)(end - text));
        const char *at = err.message;
        while (*at >= ' ' && *at <= '~')
            at++;
        CHECK(at > err.message && *at == '\0');
    }
}
