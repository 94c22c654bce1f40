/* NUMA policies through set_mempolicy(2) and mbind(2). */
#include "linux/numa.h"
#include "core/pages/sys.h"
#include "linux/abi.h"
#include "linux/numa_calls.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define NODE_DIR "/sys/devices/system/node"

enum {
    LONG_BITS = sizeof(long) * CHAR_BIT,
    MAXNODE = FABOSD_MEM_NODE_MAX + 1 /* the kernel takes one bit fewer than it is told */
};

struct mask {
    unsigned long longs[FABOSD_MEM_NODE_MAX / LONG_BITS];
};

static const struct fabosd_cpuset node_zero = {.words = {1}};

bool fabosd__numa_is_absent(int *rc)
{
    struct fabosd_cpuset online;
    if (*rc != -ENOSYS)
        return false;
    const int found = fabosd_file_read_cpuset(&online, NODE_DIR, "online");
    if (fabosd__is_shortage(found))
        *rc = found;
    return found == -ENOENT || (found == 0 && fabosd_cpuset_equal(&online, &node_zero));
}

static int allowed_by_kernel(struct fabosd_cpuset *out)
{
    struct mask mask = {{0}};
    if (fabosd__get_mempolicy(NULL, mask.longs, MAXNODE, NULL, FABOSD__MPOL_F_MEMS_ALLOWED) != 0)
        return fabosd__errno();
    *out = (struct fabosd_cpuset){0};
    for (int node = 0; node < FABOSD_MEM_NODE_MAX; node++) {
        if (mask.longs[node / LONG_BITS] >> (node % LONG_BITS) & 1)
            (void)fabosd_cpuset_add(out, node);
    }
    return 0;
}

static int allowed_by_proc(struct fabosd_cpuset *out)
{
    static const char key[] = "\nMems_allowed_list:";
    char *text = NULL;
    const ssize_t length = fabosd_file_load(&text, "/proc/thread-self", "status", 1 << 20);
    if (length < 0)
        return (int)length;
    int rc = -ENOENT; /* a kernel without cpusets */
    char *list = strstr(text, key);
    if (list != NULL) {
        list += strlen(key);
        list[strcspn(list, "\n")] = '\0';
        rc = fabosd_cpuset_parse(out, list, NULL);
    }
    free(text);
    return rc;
}

int fabosd__numa_allowed(struct fabosd_cpuset *out)
{
    int rc = allowed_by_kernel(out);
    if (fabosd__numa_is_absent(&rc)) {
        *out = node_zero;
        return 0;
    }
    /* A seccomp profile that forbids policies forbids the question too. */
    int found = rc == 0 ? 0 : allowed_by_proc(out);
    if (found != 0 && !fabosd__is_shortage(found))
        found = fabosd_file_read_cpuset(out, NODE_DIR, "has_memory");
    return found == 0 || fabosd__is_shortage(found) ? found : rc;
}

int fabosd__numa_nodes(struct fabosd_cpuset *existing, struct fabosd_cpuset *with_memory)
{
    int rc = allowed_by_kernel(existing);
    if (fabosd__numa_is_absent(&rc)) {
        *existing = *with_memory = node_zero;
        return 0;
    }
    rc = fabosd_file_read_cpuset(existing, NODE_DIR, "online");
    return rc != 0 ? rc : fabosd_file_read_cpuset(with_memory, NODE_DIR, "has_memory");
}

static struct mask mask_of(const struct fabosd_cpuset *nodes)
{
    struct mask mask = {{0}};
    for (int node = 0; node < FABOSD_MEM_NODE_MAX; node++) {
        if (fabosd_cpuset_has(nodes, node))
            mask.longs[node / LONG_BITS] |= 1UL << (node % LONG_BITS);
    }
    return mask;
}

/* MPOL_PREFERRED would drop all nodes but the first. */
static int kernel_mode(enum fabosd_mem_mode mode, const struct fabosd_cpuset *nodes)
{
    if (mode == FABOSD_MEM_PREFER)
        return fabosd_cpuset_count(nodes) == 1 ? FABOSD__MPOL_PREFERRED
                                               : FABOSD__MPOL_PREFERRED_MANY;
    return mode == FABOSD_MEM_BIND ? FABOSD__MPOL_BIND : FABOSD__MPOL_INTERLEAVE;
}

static int outcome(long result, int mode)
{
    int rc = result == 0 ? 0 : fabosd__errno();
    if (rc == -EINVAL)
        return mode == FABOSD__MPOL_PREFERRED_MANY ? -ENOTSUP : -ENXIO;
    return fabosd__numa_is_absent(&rc) ? 0 : rc;
}

int fabosd__numa_set_thread(enum fabosd_mem_mode mode, const struct fabosd_cpuset *nodes)
{
    const struct mask mask = mask_of(nodes);
    const int how = kernel_mode(mode, nodes);
    return outcome(fabosd__set_mempolicy(how, mask.longs, MAXNODE), how);
}

/* -EIO if pages are left on other nodes. */
static int bind_range(void *addr, size_t size, int how, const struct mask *mask, unsigned flags)
{
    return outcome(
        fabosd__mbind(addr, size, how, mask->longs, MAXNODE, flags | FABOSD__MPOL_MF_STRICT), how);
}

/* Interleaving takes reserved pages from any node once the pools of its own are empty. */
static int populate_within(void *addr, size_t size, const struct mask *mask)
{
    size_t page_size = fabosd_page_size();
    (void)fabosd__page_size_of(&page_size, addr);
    const int rc = fabosd__reserved_populate(addr, size, page_size);
    return rc != 0 ? rc : bind_range(addr, size, FABOSD__MPOL_INTERLEAVE, mask, 0);
}

/* On shared memory the policy goes to the object, so it holds for whoever faults a page in. A new
 * mapping has pages only if another thread's mlockall(MCL_CURRENT) has just filled it. Moving is
 * asked for only then, since it interrupts every CPU even if there is nothing to move. */
int fabosd__numa_set_range(enum fabosd_mem_mode mode, const struct fabosd_cpuset *nodes, void *addr,
                           size_t size, enum fabosd_backing backing)
{
    const struct mask mask = mask_of(nodes);
    const int how = kernel_mode(mode, nodes);
    int rc = bind_range(addr, size, how, &mask, 0);
    if (rc == -EIO)
        rc = bind_range(addr, size, how, &mask, FABOSD__MPOL_MF_MOVE);
    if (rc == 0 && mode == FABOSD_MEM_INTERLEAVE && backing == FABOSD_BACKING_RESERVED)
        rc = populate_within(addr, size, &mask);
    return rc == -EIO ? -ENOMEM : rc;
}
