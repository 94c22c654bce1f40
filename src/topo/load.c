/* Has hwloc load the machine that was asked for, and no other. */
#include "topo/adapter.h"
#include "topo/discover.h"

#include <hwloc/plugins.h>

#if HWLOC_API_VERSION >= 0x00020100
#define INCLUDE_DISALLOWED HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED

static void exclude(hwloc_topology_t hwloc, const char *component)
{
    /* This fails only for a component that hwloc was built without. */
    (void)hwloc_topology_set_components(hwloc, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, component);
}

static int enable_idle_backend(hwloc_topology_t hwloc)
{
    static struct hwloc_disc_component idle = {.name = "fabosd"};
    struct hwloc_backend *backend = hwloc_backend_alloc(hwloc, &idle);
    return backend != NULL ? hwloc_backend_enable(backend) : -1;
}
#else
#define INCLUDE_DISALLOWED HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM

/* hwloc 2.0 cannot exclude a component by its name. A backend can only bar all of one type. */
static void exclude(hwloc_topology_t hwloc, const char *component)
{
    (void)hwloc;
    (void)component;
}

static int enable_idle_backend(hwloc_topology_t hwloc)
{
    static struct hwloc_disc_component idle = {.type = HWLOC_DISC_COMPONENT_TYPE_MISC,
                                               .name = "fabosd",
                                               .excludes = HWLOC_DISC_COMPONENT_TYPE_GLOBAL};
    struct hwloc_backend *backend = hwloc_backend_alloc(&idle);
    return backend != NULL ? hwloc_backend_enable(hwloc, backend) : -1;
}
#endif

static void exclude_needless_components(hwloc_topology_t hwloc)
{
    exclude(hwloc, "gl"); /* connects to X servers */
    if (FABOSD_HWLOC_READS_SYSFS) {
        exclude(hwloc, "x86"); /* runs the calling thread on every CPU */
        exclude(hwloc, "pci"); /* adds only vendor names, and leaks memory */
    }
}

/* Launchers and sites export HWLOC_XMLFILE, and a library must not edit the environment. hwloc
 * heeds such variables only while it has no backend, so it gets one that discovers nothing. */
static int ignore_other_machines(hwloc_topology_t hwloc)
{
    exclude(hwloc, "xml");
    exclude(hwloc, "synthetic");
    return enable_idle_backend(hwloc);
}

static int load_this_machine(hwloc_topology_t hwloc, struct fabosd_error *err)
{
    exclude_needless_components(hwloc);
    const int rc =
        ignore_other_machines(hwloc) != 0 ? fabosd__errno() : fabosd__hwloc_discover(hwloc);
    if (rc != 0)
        return FABOSD__FAIL(err, rc, 0, "hwloc cannot discover this machine: %s",
                            fabosd__cause(rc).text);
    if (!hwloc_topology_is_thissystem(hwloc))
        return FABOSD__FAIL(err, -ENOTSUP, 0,
                            "hwloc is set to show another machine than this one: unset "
                            "HWLOC_FSROOT, HWLOC_CPUID_PATH and HWLOC_THISSYSTEM");
    return 0;
}

int fabosd__hwloc_load(hwloc_topology_t *out, const char *source, bool devices,
                       struct fabosd_error *err)
{
    hwloc_topology_t hwloc;
    if (hwloc_topology_init(&hwloc) != 0)
        return FABOSD__NO_MEMORY(err);

    /* These fail only for a bad argument or a loaded topology. */
    (void)hwloc_topology_set_flags(hwloc, INCLUDE_DISALLOWED);
    if (devices)
        (void)hwloc_topology_set_io_types_filter(hwloc, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);

    const int rc = source != NULL ? fabosd__hwloc_load_source(hwloc, source, err)
                                  : load_this_machine(hwloc, err);
    if (rc == 0)
        *out = hwloc;
    else
        hwloc_topology_destroy(hwloc);
    return rc;
}
