/* The Linux layer on machines that are not at hand. The linker puts these mocks in place of
 * the NUMA system calls and of the readers of /sys and /proc. */
#include "numa/common.h"

#include <limits.h>
#include <numaif.h>

enum {
    LONG_BITS = sizeof(long) * CHAR_BIT,
    PREFERRED_MANY = 5
};

/* A NULL file is missing. */
static struct machine {
    const char *online, *has_memory, *allowed, *status, *numa_maps;
    int error;     /* of every NUMA call */
    int misplaced; /* how many calls of mbind() find pages on other nodes */
    bool before_5_15;
} machine;

static const struct machine sparse = {
    .online = "0-2,33-34,64,1023", .has_memory = "0,2,33-34,64,1023", .allowed = "0,33-34,64,1023"};

static int last_mode, moves;
static struct fabosd_cpuset last_nodes;

static long answer(int error)
{
    errno = error;
    return error != 0 ? -1 : 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-non-const-parameter) */

long __wrap_fabosd__set_mempolicy(int mode, const unsigned long *mask, unsigned long maxnode)
{
    last_mode = mode;
    last_nodes = (struct fabosd_cpuset){0};
    for (unsigned long node = 0; node < maxnode - 1; node++) {
        if (mask[node / LONG_BITS] >> (node % LONG_BITS) & 1)
            CHECK_OK(fabosd_cpuset_add(&last_nodes, (int)node));
    }
    return answer(machine.before_5_15 && mode == PREFERRED_MANY ? EINVAL : machine.error);
}

long __wrap_fabosd__mbind(void *addr, unsigned long size, int mode, const unsigned long *mask,
                          unsigned long maxnode, unsigned flags)
{
    CHECK(addr != NULL && size > 0 && (flags & MPOL_MF_MOVE_ALL) == 0);
    moves += (flags & MPOL_MF_MOVE) != 0;
    if (machine.misplaced > 0) {
        machine.misplaced--;
        return answer(EIO);
    }
    return __wrap_fabosd__set_mempolicy(mode, mask, maxnode);
}

long __wrap_fabosd__get_mempolicy(int *mode, unsigned long *mask, unsigned long maxnode, void *addr,
                                  unsigned flags)
{
    CHECK(mode == NULL && addr == NULL && flags == MPOL_F_MEMS_ALLOWED);
    const struct fabosd_cpuset allowed = cpus_of(machine.error == 0 ? machine.allowed : "");
    for (unsigned long node = 0; node < maxnode - 1; node++)
        mask[node / LONG_BITS] |= (unsigned long)fabosd_cpuset_has(&allowed, (int)node)
                                  << (node % LONG_BITS);
    return answer(machine.error);
}

long __wrap_fabosd__move_pages(int pid, unsigned long count, void **pages, const int *nodes,
                               int *status, int flags)
{
    CHECK(pid == 0 && pages != NULL && nodes == NULL && flags == 0);
    for (unsigned long i = 0; i < count; i++)
        status[i] = i % 2 == 0 ? 33 : 1023;
    return answer(machine.error);
}

int __wrap_fabosd_file_read_cpuset(struct fabosd_cpuset *out, const char *dir, const char *name)
{
    const char *list = strcmp(name, "online") == 0 ? machine.online : machine.has_memory;
    CHECK_STR(dir, "/sys/devices/system/node");
    return list != NULL ? fabosd_cpuset_parse(out, list, NULL) : -ENOENT;
}

ssize_t __wrap_fabosd_file_load(char **out, const char *dir, const char *name, size_t limit)
{
    const char *text = strcmp(name, "status") == 0 ? machine.status : machine.numa_maps;
    if (text == NULL)
        return -ENOENT;
    CHECK(strncmp(dir, "/proc/", 6) == 0 && strlen(text) <= limit);
    *out = strdup(text);
    return (ssize_t)strlen(text);
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-non-const-parameter) */

static void check_allowed(const char *list)
{
    struct fabosd_cpuset nodes;
    CHECK_OK(fabosd_mem_nodes_allowed(&nodes));
    CHECK_CPUS(&nodes, list);
}

TEST(nodes_reach_the_kernel_by_number)
{
    static const struct {
        const char *nodes;
        enum fabosd_mem_mode mode;
        int kernel_mode;
    } cases[] = {{"33", FABOSD_MEM_BIND, MPOL_BIND},
                 {"34", FABOSD_MEM_PREFER, MPOL_PREFERRED},
                 {"33-34", FABOSD_MEM_PREFER, PREFERRED_MANY},
                 {"0,64,1023", FABOSD_MEM_INTERLEAVE, MPOL_INTERLEAVE}};
    machine = sparse;
    check_allowed(sparse.allowed);
    for (size_t i = 0; i < COUNT(cases); i++) {
        check_every_use(policy_of(cases[i].mode, cases[i].nodes), 1);
        CHECK_EQ(last_mode, cases[i].kernel_mode);
        CHECK_CPUS(&last_nodes, cases[i].nodes);
    }
}

TEST(each_kind_of_missing_node_explains_itself)
{
#define MAY_USE "; this process may use nodes 0,33-34,64,1023"
    machine = sparse;
    check_refused("0-4", "cannot bind memory to nodes 3-4: no such node" MAY_USE);
    check_refused("0-2", "cannot bind memory to node 1: no memory there" MAY_USE);
    check_refused("2,33", "cannot bind memory to node 2: outside the cpuset" MAY_USE);
    check_refused("2000-8000:2",
                  "cannot bind memory to nodes 2000,...,8000 (3001 in all): no such node" MAY_USE);
    machine.online = NULL;
    check_refused("2", "cannot bind memory to node 2: not available" MAY_USE);
}

TEST(an_old_kernel_leaves_a_preference_for_several_nodes_unplaced)
{
    machine = sparse;
    machine.before_5_15 = true;
    check_every_use(policy_of(FABOSD_MEM_PREFER, "33-34"), 0);
    check_every_use(policy_of(FABOSD_MEM_PREFER, "33"), 1);
}

TEST(files_tell_the_allowed_nodes_where_the_call_is_forbidden)
{
    struct fabosd_cpuset nodes;
    machine = sparse;
    machine.error = EPERM;
    machine.status = "Name:\tMems_allowed_list:\t0\nMems_allowed_list:\t33-34\nNext:\t1\n";
    check_allowed("33-34");
    machine.status = "Name:\tno cpusets\n";
    check_allowed(sparse.has_memory);
    machine = (struct machine){.error = EPERM};
    CHECK_EQ(fabosd_mem_nodes_allowed(&nodes), -EPERM);
    check_every_use(policy_of(FABOSD_MEM_PREFER, "0"), 0);
}

TEST(a_kernel_without_numa_is_one_node)
{
    struct fabosd_mem_usage usage;
    machine = (struct machine){.error = ENOSYS};
    check_allowed("0");
    check_every_use(policy_of(FABOSD_MEM_BIND, "0"), 1);
    check_refused("1", "cannot bind memory to node 1: no such node; this process may use node 0");
    CHECK_OK(fabosd_mem_locate(&usage, &machine, sizeof machine));
    CHECK_CPUS(&usage.nodes, "0");
    CHECK_EQ(usage.bytes[0], sizeof machine);
    CHECK_OK(fabosd_mem_locate_process(&usage, 0));
    CHECK_CPUS(&usage.nodes, "0");
}

TEST(missing_calls_on_several_nodes_are_not_taken_for_one_node)
{
    struct fabosd_mem_usage usage;
    machine = sparse;
    machine.error = ENOSYS;
    check_every_use(policy_of(FABOSD_MEM_BIND, "0"), -ENOSYS);
    check_every_use(policy_of(FABOSD_MEM_PREFER, "0"), 0);
    CHECK_EQ(fabosd_mem_locate(&usage, "", 1), -ENOSYS);
}

TEST(pages_are_moved_only_if_some_are_misplaced)
{
    machine = sparse;
    struct fabosd_mem_policy *policy = policy_of(FABOSD_MEM_BIND, "33");
    const struct fabosd_pages_opts opts = {.policy = policy};
    for (int misplaced = 0; misplaced <= 2; misplaced++) {
        struct fabosd_pages pages = {0};
        machine.misplaced = misplaced;
        moves = 0;
        CHECK_EQ(fabosd_pages_map(&pages, 1, &opts), misplaced < 2 ? 0 : -ENOMEM);
        CHECK_EQ(moves, misplaced > 0);
        CHECK_OK(fabosd_pages_unmap(&pages));
    }
    fabosd_mem_policy_close(policy);
}

TEST(a_range_is_located_on_high_nodes)
{
    const size_t page = fabosd_page_size();
    struct fabosd_mem_usage usage;
    struct fabosd_pages pages;
    CHECK_OK(fabosd_pages_map(&pages, 3 * page, NULL));
    CHECK_OK(fabosd_mem_locate(&usage, pages.addr, pages.size));
    CHECK_CPUS(&usage.nodes, "33,1023");
    CHECK_EQ(usage.bytes[33], 2 * page);
    CHECK_EQ(usage.bytes[1023], page);
    CHECK_OK(fabosd_pages_unmap(&pages));
}

TEST(a_process_is_summed_by_node_and_page_size)
{
    struct fabosd_mem_usage usage;
    machine.numa_maps =
        "1000 default file=/a\\040N5\\0759 mapped=3 N0=1 N33=2 kernelpagesize_kB=4\n"
        "2000 prefer (many):33-34\n"
        "3000 bind:34 huge dirty=5 N33=1 N34=5 N1024=1 N-1=1 N=1 kernelpagesize_kB=1048576\n";
    CHECK_OK(fabosd_mem_locate_process(&usage, 0));
    CHECK_CPUS(&usage.nodes, "0,33-34");
    CHECK_EQ(usage.bytes[0], 4 * KIB);
    CHECK_EQ(usage.bytes[33], 1024 * MIB + 8 * KIB);
    CHECK_EQ(usage.bytes[34], (uint64_t)5 << 30);
}
