/* The other texts of /proc and /sys. The input stands in for each file in turn. */
#include "core/pages/sys.h"
#include "fuzz/fuzz.h"
#include "linux/linux.h"

static void check_smaps(const char *text, size_t length)
{
    size_t size;
    POISON(size);
    serve_file("smaps", text, length);
    const int rc = fabosd_page_size_at(&size, (const void *)0x7000);
    CHECK(rc == 0 ? size > 0 : rc == -EFAULT && IS_POISONED(size));
}

static void check_meminfo(const char *text, size_t length)
{
    size_t size = 0;
    serve_file("meminfo", text, length);
    const int rc = fabosd__reserved_page_size(&size);
    CHECK(rc == 0 ? fabosd__is_power_of_two(size) : rc == -ENOTSUP && size == 0);
}

static void check_transparent(const char *name, const char *text, size_t length)
{
    serve_file(name, text, length);
    const size_t size = fabosd__transparent_page_size();
    CHECK(size == 0 || fabosd__is_power_of_two(size));
}

static void check_page_sizes(void)
{
    size_t sizes[64];
    const int count = fabosd_page_sizes(sizes, (int)COUNT(sizes));
    CHECK(count > 0);
    for (int i = 0; i < count; i++)
        CHECK(fabosd__is_power_of_two(sizes[i]) && (i == 0 || sizes[i] > sizes[i - 1]));
}

static void check_usage(void)
{
    static struct fabosd_mem_usage usage;
    POISON(usage);
    const int rc = fabosd_mem_locate_process(&usage, 0);
    if (rc != 0) {
        CHECK(rc == -EOVERFLOW && IS_POISONED(usage));
        return;
    }
    CHECK(fabosd_cpuset_last(&usage.nodes) < FABOSD_MEM_NODE_MAX);
    for (int node = -1; (node = fabosd_cpuset_next(&usage.nodes, node)) >= 0;)
        usage.bytes[node] = 0;
    CHECK(is_filled(usage.bytes, sizeof usage.bytes, 0));
}

/* As under a seccomp profile, so that "status" has to tell. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*) */
long __wrap_fabosd__get_mempolicy(void)
{
    errno = EPERM;
    return -1;
}

static void check_status(const char *text, size_t length)
{
    struct fabosd_cpuset nodes;
    POISON(nodes);
    serve_file("status", text, length);
    hide_file("has_memory");
    const int rc = fabosd_mem_nodes_allowed(&nodes);
    CHECK(rc == 0 ? strstr(text, "\nMems_allowed_list:") != NULL
                  : rc == -EPERM && IS_POISONED(nodes));
}

void fuzz(const char *text, size_t size)
{
    check_smaps(text, size);
    check_meminfo(text, size);
    check_status(text, size);

    check_transparent("enabled", text, size);
    check_transparent("hpage_pmd_size", text, size);
    check_page_sizes();

    serve_file("numa_maps", text, size);
    check_usage();
    serve_file("statm", text, size);
    hide_file("numa_maps");
    check_usage();
}
