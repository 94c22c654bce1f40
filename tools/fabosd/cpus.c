/* The CPUS argument, and what to say when it cannot be had. */
#include "command.h"

#include <strings.h>

#define BOM   "\xef\xbb\xbf"
#define SPACE " \t\r\n"

/* Comments turn into blanks, so that offsets still point into the file. */
static char *load_cpus_file(const char *path)
{
    char *text = NULL;
    const ssize_t length = fabosd_file_load(NULL, path, FABOSD_CPUSET_INPUT_MAX, &text);
    if (length == -EFBIG)
        fail("cannot read '%s': it is longer than 1 MiB", path);
    if (length < 0)
        fail("cannot read '%s': %s", path, strerror((int)-length));
    /* Some sysfs files end in a NUL. */
    if (strlen(text) + 1 < (size_t)length)
        fail("cannot read '%s': it holds NUL bytes; save it as UTF-8, not UTF-16", path);

    if (strncmp(text, BOM, strlen(BOM)) == 0)
        memmove(text, text + strlen(BOM), (size_t)length + 1 - strlen(BOM));
    for (char *comment = strchr(text, '#'); comment != NULL; comment = strchr(comment, '#'))
        memset(comment, ' ', strcspn(comment, "\r\n"));
    return text;
}

static size_t line_number(const char *text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
    return line;
}

static struct fabosd_cpuset inherited_cpus(void)
{
    struct fabosd_cpuset cpus;
    const int rc = fabosd_cpus_bound(&cpus, 0);
    if (rc != 0)
        fail("cannot read the inherited binding: %s", strerror(-rc));
    return cpus;
}

static int pick_inherited(struct fabosd_cpuset *cpus, struct fabosd_error *err)
{
    const struct fabosd_cpuset inherited = inherited_cpus();
    const struct fabosd_cpuset positions = *cpus;
    const int count = fabosd_cpuset_count(&inherited);
    const int last = fabosd_cpuset_last(&positions);
    if (last < 0 || last >= count) {
        *err = (struct fabosd_error){0};
        (void)snprintf(err->message, sizeof err->message,
                       "the inherited binding has the positions +0-%d", count - 1);
        return -ERANGE;
    }
    *cpus = (struct fabosd_cpuset){0};
    for (int i = fabosd_cpuset_next(&positions, -1); i >= 0; i = fabosd_cpuset_next(&positions, i))
        (void)fabosd_cpuset_add(cpus, fabosd_cpuset_nth(&inherited, i));
    return 0;
}

static int select_cpus(struct fabosd_cpuset *cpus, const char *text, struct fabosd_error *err)
{
    const char *start = text + strspn(text, SPACE);
    if (strncasecmp(start, "all", 3) == 0 && start[3 + strspn(start + 3, SPACE)] == '\0') {
        *cpus = inherited_cpus();
        return 0;
    }
    if (*start != '+')
        return fabosd_cpuset_parse(cpus, text, err);
    int rc = fabosd_cpuset_parse(cpus, start + 1, err);
    if (rc == 0)
        rc = pick_inherited(cpus, err);
    if (rc != 0)
        err->offset += (size_t)(start + 1 - text);
    return rc;
}

struct fabosd_cpuset resolve_cpus(const char *argument)
{
    char *loaded = argument[0] == '@' ? load_cpus_file(argument + 1) : NULL;
    const char *text = loaded != NULL ? loaded : argument;
    struct fabosd_cpuset cpus;
    struct fabosd_error err;
    const int rc = select_cpus(&cpus, text, &err);
    if (rc != 0 && loaded != NULL)
        complain("%s:%zu: %s", argument + 1, line_number(text, err.offset), err.message);
    else if (rc != 0)
        complain("bad CPU set: %s", err.message);
    if (rc != 0)
        print_caret(text, err.offset);
    free(loaded);
    if (rc != 0)
        give_up();
    return cpus;
}

static const char *cpu_word(const struct fabosd_cpuset *cpus)
{
    return fabosd_cpuset_count(cpus) == 1 ? "CPU" : "CPUs";
}

void check_binding(int rc, const struct fabosd_cpuset *cpus,
                   const struct fabosd_bind_report *report)
{
    if (fabosd_cpuset_is_empty(cpus))
        fail("cannot bind to an empty CPU set");
    if (rc == -ENOSYS)
        fail("cannot bind: this system cannot bind threads to CPUs");
    if (rc != 0 && rc != -ENXIO)
        fail("cannot bind to %s %s: %s", cpu_word(cpus), list_text(cpus), strerror(-rc));

    const struct fabosd_cpuset *missing = &report->missing;
    if (rc == 0 && !fabosd_cpuset_is_empty(missing))
        warn("dropped %s %s, which this process may not use; bound to %s", cpu_word(missing),
             list_text(missing), list_text(&report->effective));
    if (rc == 0)
        return;

    struct fabosd_cpuset rest;
    fabosd_cpuset_minus(&rest, cpus, missing);
    complain("cannot bind to %s %s: this process may use %s", cpu_word(missing), list_text(missing),
             list_text(&report->allowed));
    if (!fabosd_cpuset_is_empty(&rest))
        hint("--best-effort binds to %s", list_text(&rest));
    give_up();
}
