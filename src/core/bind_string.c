/* Binding the calling thread from text, with a message for whoever typed it. */
#include "core/util.h"

#include <stdio.h>

enum {
    LIST_SIZE = 96
};

/* Falls back on a summary for a list that would not fit a message. */
static const char *brief(const struct fabosd_cpuset *set, char text[LIST_SIZE])
{
    if (fabosd_cpuset_format(set, FABOSD_CPUSET_LIST, text, LIST_SIZE) < 0)
        (void)snprintf(text, LIST_SIZE, "%d,...,%d (%d in all)", fabosd_cpuset_next(set, -1),
                       fabosd_cpuset_last(set), fabosd_cpuset_count(set));
    return text;
}

static const char *cause(int rc, const struct fabosd_cpuset *cpus)
{
    switch (rc) {
    case -ENOSYS:
        return "this system cannot bind threads to CPUs";
    case -EPERM:
        return "this process is not permitted to bind threads";
    case -EINVAL:
        return fabosd_cpuset_is_empty(cpus) ? "the CPU set is empty" : "a flag is unknown";
    default:
        return "the system refused the binding";
    }
}

static void explain(struct fabosd_error *err, const struct fabosd_cpuset *cpus,
                    const struct fabosd_bind_report *report, int rc)
{
    char missing[LIST_SIZE];
    char allowed[LIST_SIZE];
    *err = (struct fabosd_error){0};
    if (rc != 0 && rc != -ENXIO)
        (void)snprintf(err->message, sizeof err->message, "%s", cause(rc, cpus));
    else if (!fabosd_cpuset_is_empty(&report->missing))
        (void)snprintf(err->message, sizeof err->message, "%s CPU%s %s: this thread may use %s",
                       rc == 0 ? "dropped" : "cannot bind to",
                       fabosd_cpuset_count(&report->missing) > 1 ? "s" : "",
                       brief(&report->missing, missing), brief(&report->allowed, allowed));
}

int fabosd_bind_string(const char *text, uint32_t flags, struct fabosd_error *err)
{
    struct fabosd_cpuset cpus;
    struct fabosd_bind_report report;
    int rc = fabosd_cpuset_parse(&cpus, text, err);
    if (rc != 0)
        return rc;
    rc = fabosd_bind_thread(0, &cpus, flags, &report);
    if (err != NULL)
        explain(err, &cpus, &report, rc);
    return rc;
}
