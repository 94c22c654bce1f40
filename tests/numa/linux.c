/* NUMA on a real Linux kernel, with any number of nodes. */
#include "numa/placement.h"
#include "support/machine.h"

#include <numaif.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* A node that policies may name. Skips unless the kernel also tells where pages are. */
static int visible_node(void)
{
    const int node = fabosd_cpuset_last((struct fabosd_cpuset[]){cpus_of(usable_node())});
    if (move_pages(0, 0, NULL, NULL, NULL, 0) != 0)
        test_skip("this system refuses move_pages");
    return node;
}

static void refuse_numa_calls(unsigned error)
{
    refuse_call(SYS_mbind, error);
    refuse_call(SYS_set_mempolicy, error);
    refuse_call(SYS_get_mempolicy, error);
    refuse_call(SYS_move_pages, error);
}

static void use_policies_under_seccomp(void *output)
{
    struct fabosd_cpuset before;
    struct fabosd_cpuset after;
    struct fabosd_mem_usage usage;
    const char *node = usable_node();
    CHECK_OK(fabosd_mem_nodes_allowed(&before));
    refuse_numa_calls(EPERM);
    CHECK_OK(unsetenv("FABOSD_LOG"));
    CHECK(dup2(fileno(output), STDOUT_FILENO) >= 0 && dup2(fileno(output), STDERR_FILENO) >= 0);

    CHECK_OK(fabosd_mem_nodes_allowed(&after));
    CHECK(fabosd_cpuset_equal(&before, &after));
    check_every_use(policy_of(FABOSD_MEM_PREFER, node), 0);
    check_every_use(policy_of(FABOSD_MEM_BIND, node), -EPERM);
    check_every_use(policy_of(FABOSD_MEM_INTERLEAVE, node), -EPERM);
    CHECK_EQ(fabosd_mem_locate(&usage, "", 1), -EPERM);
    CHECK_OK(fabosd_mem_locate_process(&usage, 0));
    CHECK_OK(fabosd_cpus_bound(&after, 0));
    CHECK_OK(fabosd_bind_thread(0, &after, 0, NULL));
    CHECK_OK(fflush(NULL));
}

TEST(under_seccomp_prefer_is_unplaced_bind_fails_and_nothing_is_printed)
{
    struct stat status;
    FILE *output = tmpfile();
    CHECK(output != NULL);
    child_finish(child_start(use_policies_under_seccomp, output));
    CHECK_OK(fstat(fileno(output), &status));
    CHECK_EQ(status.st_size, 0);
    CHECK_OK(fclose(output));
}

static void apply_and_exec(void *node)
{
    char pattern[32];
    (void)snprintf(pattern, sizeof pattern, " interleave:%s stack", (const char *)node);
    CHECK_EQ(fabosd_mem_policy_apply(policy_of(FABOSD_MEM_INTERLEAVE, node), NULL), 1);
    CHECK_OK(execlp("grep", "grep", "-q", pattern, "/proc/self/numa_maps", NULL));
}

TEST(a_thread_policy_survives_exec)
{
    char node[16];
    (void)snprintf(node, sizeof node, "%d", visible_node());
    child_finish(child_start(apply_and_exec, node));
}

TEST(locating_counts_only_touched_bytes_of_the_range)
{
    const int node = visible_node();
    const size_t page = fabosd_page_size();
    const size_t size = 600 * page;
    struct fabosd_mem_policy *policy = policy_of(FABOSD_MEM_BIND, usable_node());
    const struct fabosd_pages_opts opts = {.huge = FABOSD_HUGE_NEVER, .policy = policy};
    struct fabosd_pages pages;
    CHECK_OK(fabosd_pages_map(&pages, size, &opts));
    fabosd_mem_policy_close(policy);

    char *bytes = pages.addr;
    check_resident(bytes, size, node, 0);
    bytes[0] = bytes[255 * page] = bytes[256 * page] = bytes[size - 1] = 1;
    check_resident(bytes, size, node, 4 * page);
    check_resident(bytes + 10, size - 30, node, 4 * page - 30);
    check_resident(bytes + 256 * page - 1, 2, node, 2);
    check_resident(bytes + 1, 0, node, 0);
    CHECK_EQ(kernel_node_of(bytes), node);

    struct fabosd_mem_usage usage = {.bytes = {7}};
    CHECK_OK(munmap(bytes + 300 * page, page));
    CHECK_EQ(fabosd_mem_locate(&usage, bytes, size), -EFAULT);
    CHECK_EQ(fabosd_mem_locate(&usage, bytes, SIZE_MAX), -EFAULT);
    CHECK_EQ(usage.bytes[0], 7);
    CHECK_OK(fabosd_pages_unmap(&pages));
}

static void *report_and_stay(void *fd)
{
    struct fabosd_pages pages = map_on(FABOSD_MEM_BIND, usable_node(), 8 * MIB, FABOSD_HUGE_NEVER);
    char byte = 0;
    CHECK_EQ(write(*(int *)fd, pages.addr, 1), 1);
    CHECK_EQ(read(*(int *)fd, &byte, 1), 0);
    _exit(0);
}

static void leave_memory_to_a_thread(void *fds)
{
    static int fd;
    pthread_t thread;
    fd = ((int *)fds)[1];
    CHECK_OK(close(((int *)fds)[0]));
    CHECK_OK(pthread_create(&thread, NULL, report_and_stay, &fd));
    (void)syscall(SYS_exit, 0);
}

static bool main_thread_lives(pid_t pid)
{
    struct fabosd_thread_info *threads = NULL;
    const int count = fabosd_thread_list(&threads, pid);
    bool lives = false;
    CHECK(count > 0);
    for (int i = 0; i < count; i++)
        lives |= threads[i].tid == pid;
    free(threads);
    return lives;
}

TEST(a_process_shows_its_memory_until_its_last_thread_ends)
{
    const int node = visible_node();
    struct fabosd_mem_usage usage;
    int fds[2];
    char byte = 0;
    CHECK_OK(socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
    const pid_t child = child_start(leave_memory_to_a_thread, fds);
    CHECK_OK(close(fds[1]));
    CHECK_EQ(read(fds[0], &byte, 1), 1);
    while (main_thread_lives(child))
        (void)sched_yield();
    CHECK_OK(fabosd_mem_locate_process(&usage, child));
    CHECK(usage.bytes[node] >= 8 * MIB && fabosd_cpuset_has(&usage.nodes, node));

    siginfo_t ended;
    CHECK_OK(kill(child, SIGKILL));
    CHECK_OK(waitid(P_PID, (id_t)child, &ended, WEXITED | WNOWAIT));
    CHECK_EQ(fabosd_mem_locate_process(&usage, child), -ESRCH);
    CHECK_EQ(waitpid(child, NULL, 0), child);
    CHECK_EQ(fabosd_mem_locate_process(&usage, INT32_MAX), -ESRCH);
    CHECK_EQ(fabosd_mem_locate_process(&usage, -1), -ESRCH);
}
