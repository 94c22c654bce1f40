/* Locating memory while the kernel's NUMA balancing is at work. */
#include "numa/placement.h"
#include "support/machine.h"

#include <numaif.h>
#include <sys/mman.h>

static uint64_t pages_marked(void)
{
    static const char key[] = "\nnuma_pte_updates ";
    char *text = NULL;
    CHECK(fabosd_file_load(&text, "/proc", "vmstat", MIB) > 0);
    const char *line = strstr(text, key);
    CHECK(line != NULL);
    const uint64_t count = strtoull(line + strlen(key), NULL, 10);
    free(text);
    return count;
}

static void run_on_node(int node)
{
    char text[16];
    struct fabosd_cpuset cpus;
    (void)snprintf(text, sizeof text, "node%d/cpulist", node);
    CHECK_OK(fabosd_file_read_cpuset(&cpus, "/sys/devices/system/node", text));
    CHECK_OK(fabosd_bind_thread(0, &cpus, 0, NULL));
}

/* The kernel marks the pages of a thread that runs on another node, and moves each at its use. */
TEST(locating_finds_marked_pages_and_moves_none)
{
    int64_t balancing = 0;
    skip_unless_disposable();
    (void)fabosd_file_read_int(&balancing, "/proc/sys/kernel", "numa_balancing");
    if (balancing == 0)
        test_skip("needs NUMA balancing");

    const size_t size = 32 * MIB;
    char *bytes = mmap(NULL, size + MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    CHECK(bytes != MAP_FAILED);
    CHECK_OK(madvise(bytes + size / 2, size / 2 + MIB, MADV_NOHUGEPAGE));
    run_on_node(0);
    memset(bytes, 1, size);
    CHECK_EQ(*(volatile char *)(bytes + size), 0); /* the shared page of zeros does not count */
    const uint64_t before = pages_marked();
    run_on_node(1);
    while (pages_marked() - before < size / fabosd_page_size()) {
    }
    check_resident(bytes, size + MIB, 0, size);
    check_resident(bytes, size + MIB, 0, size);

    int mode = -1;
    CHECK_OK(get_mempolicy(&mode, NULL, 0, NULL, 0));
    CHECK_EQ(mode, MPOL_DEFAULT);
}
