/* Another machine's topology: a synthetic description, and what is checked of an XML file. */
#include "fuzz/fuzz.h"

#include <sanitizer/lsan_interface.h>
#include <unistd.h>

/* hwloc takes seconds to build thousands of CPUs. This is a rough guess at whether it would. */
static bool seems_large(const char *description)
{
    double cpus = 1;
    for (const char *at = description; *at != '\0';) {
        char *end = NULL;
        const long count = strtol(at, &end, 0);
        cpus *= count > 1 ? (double)count : 1;
        at = end > at ? end : at + 1;
    }
    return cpus > 200;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*) */

/* hwloc 2.9 leaks the "[attached memory]" of a description that it refuses. */
int __real_hwloc_topology_set_synthetic(void *hwloc, const char *description);
int __wrap_hwloc_topology_set_synthetic(void *hwloc, const char *description)
{
    if (seems_large(description))
        return -1;
    __lsan_disable();
    const int rc = __real_hwloc_topology_set_synthetic(hwloc, description);
    __lsan_enable();
    return rc;
}

/* hwloc trusts the structure of XML, so it gets none. */
int __wrap_hwloc_topology_set_xmlbuffer(void *hwloc, const char *xml, int size)
{
    (void)hwloc;
    const size_t length = (size_t)size;
    CHECK(xml[length - 1] == '\n' && memchr(xml, '\0', length) == NULL);
    CHECK(memchr(xml, '\r', length) == NULL && memmem(xml, length, "</topology>", 11) != NULL);
    return -1;
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

static void check_open(const char *source)
{
    struct fabosd_topo *topo = NULL;
    struct fabosd_error err;
    POISON(err);
    if (fabosd_topo_open(&topo, source, &err) != 0) {
        CHECK(topo == NULL);
        check_error(&err, source);
        return;
    }
    struct fabosd_cpuset allowed;
    struct fabosd_cpuset cpus;
    fabosd_topo_allowed(topo, &allowed, NULL);
    CHECK_OK(fabosd_select(&cpus, "core:all", &(struct fabosd_select_opts){.topo = topo}, NULL));
    CHECK(fabosd_cpuset_equal(&cpus, &allowed));
    fabosd_topo_close(topo);
}

void fuzz(const char *text, size_t size)
{
    /* Loading hwloc's plugins for each input would take most of the time. */
    CHECK_OK(setenv("HWLOC_PLUGINS_PATH", "", 0));
    serve_file("served.xml", text, size);
    check_open("served.xml");
    /* The input must not get to name a real file. */
    if (strchr(text, '/') == NULL && access(text, F_OK) != 0)
        check_open(text);
}
