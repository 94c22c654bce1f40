/* CPU sets: what parses prints and parses again, however it is dressed. */
#include "fuzz/fuzz.h"

#include <ctype.h>

static void check_parses_as(const char *text, const struct fabosd_cpuset *expected)
{
    struct fabosd_cpuset set;
    CHECK_OK(fabosd_cpuset_parse(&set, text, NULL));
    CHECK(fabosd_cpuset_equal(&set, expected));
}

static void check_round_trip(const struct fabosd_cpuset *set, enum fabosd_cpuset_style style)
{
    static char prefixed[sizeof "mask:" + FABOSD_CPUSET_TEXT_MAX] = "mask:";
    char *text = prefixed + strlen("mask:");
    const int length = fabosd_cpuset_format(set, style, text, FABOSD_CPUSET_TEXT_MAX);
    CHECK_EQ(length, strlen(text));
    check_parses_as(style == FABOSD_CPUSET_KERNEL_MASK ? prefixed : text, set);

    if (length > 0) {
        CHECK_EQ(fabosd_cpuset_format(set, style, text, (size_t)length), -EOVERFLOW);
        CHECK_STR(text, "");
    }
}

static void check_variations(const char *text, const struct fabosd_cpuset *set)
{
    char *varied = text_of("%s%s\r\n", strncmp(text, BOM, strlen(BOM)) == 0 ? "" : BOM, text);
    for (char *at = varied; *at != '\0'; at++)
        *at = (char)toupper((unsigned char)*at);
    check_parses_as(varied, set);
    free(varied);
}

void fuzz(const char *text, size_t size)
{
    struct fabosd_cpuset set;
    struct fabosd_error err;
    POISON(set);
    POISON(err);
    const int rc = fabosd_cpuset_parse(&set, text, &err);
    if (rc != 0) {
        CHECK(rc == -EINVAL || rc == -ERANGE);
        CHECK_EQ(fabosd_cpuset_parse(&set, text, NULL), rc);
        CHECK(IS_POISONED(set));
        check_error(&err, text);
        return;
    }
    check_variations(text, &set);
    /* Printing is slow beside parsing, so an input gets one of the three styles. */
    check_round_trip(&set, (enum fabosd_cpuset_style)(size % 3));
}
