/* Binding the calling thread from text, with a message for whoever typed it. */
#include "core/base/message.h"
#include "core/bind/bind.h"
#include "core/cpuset/listed.h"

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
    *err = (struct fabosd_error){0};
    if (rc != 0 && rc != -ENXIO)
        fabosd__say(err, 0, "%s", cause(rc, cpus));
    else if (!fabosd_cpuset_is_empty(&report->missing))
        fabosd__say(err, 0, "%s CPU%s %s: this thread may use %s",
                    rc == 0 ? "dropped" : "cannot bind to",
                    fabosd_cpuset_count(&report->missing) > 1 ? "s" : "",
                    fabosd__listed(&report->missing).text, fabosd__listed(&report->allowed).text);
}

int fabosd_bind_string(const char *text, uint32_t flags, struct fabosd_error *err)
{
    struct fabosd_cpuset cpus;
    struct fabosd_bind_report report;
    int rc = fabosd_cpuset_parse(&cpus, text, err);
    if (rc != 0)
        return rc;
    rc = fabosd__bind_reporting(&report, 0, &cpus, flags);
    if (err != NULL)
        explain(err, &cpus, &report, rc);
    return rc;
}
