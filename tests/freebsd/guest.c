/* Topology, selectors and memory policies in the guest of scripts/matrix. It has two packages of
 * two cores with two threads each: CPUs 0-3 are domain 0, and CPUs 4-7 are domain 1. */
#include "freebsd/cpusets.h"
#include "numa/common.h"
#include "topo/machine.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/domainset.h>
#include <sys/jail.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <sys/wait.h>

static void need_guest(void)
{
    struct fabosd_cpuset cpus;
    struct fabosd_cpuset nodes;
    CHECK_OK(fabosd_cpus_allowed(&cpus, 0) | fabosd_mem_nodes_allowed(&nodes));
    if (getenv("FABOSD_TEST_DISPOSABLE") == NULL || fabosd_cpuset_count(&cpus) != 8 ||
        fabosd_cpuset_count(&nodes) != 2)
        test_skip("needs the disposable guest with two domains");
}

static void limit_memory(cpuwhich_t which, id_t id, size_t domain)
{
    domainset_t mask;
    DOMAINSET_ZERO(&mask);
    DOMAINSET_SET(domain, &mask);
    CHECK_OK(cpuset_setdomain(CPU_LEVEL_CPUSET, which, id, sizeof mask, &mask,
                              DOMAINSET_POLICY_ROUNDROBIN));
}

/* Loads the topology anew, and checks both its idea of the limits and the kernel's afterwards. */
static void check_allowed(const char *cpu_list, const char *node_list)
{
    struct fabosd_cpuset cpus;
    struct fabosd_cpuset nodes;
    fabosd_topo_allowed(use_source(NULL), &cpus, &nodes);
    CHECK_CPUS(&cpus, cpu_list);
    CHECK_CPUS(&nodes, node_list);
    CHECK_OK(fabosd_cpus_allowed(&cpus, 0) | fabosd_mem_nodes_allowed(&nodes));
    CHECK_CPUS(&cpus, cpu_list);
    CHECK_CPUS(&nodes, node_list);
}

TEST(selectors_and_plans_follow_the_machine)
{
    need_guest();
    check_allowed("0-7", "0-1");
    struct fabosd_topo *topo = use_source(NULL);
    CHECK_STR(selected(topo, "node:1"), "4-7");
    CHECK_STR(selected(topo, "package:0"), "0-3");
    CHECK_STR(selected(topo, "node:1.core:1"), "6-7");
    CHECK_STR(planned(topo, 4, (struct fabosd_plan_opts){0}), "0-1 2-3 4-5 6-7");
    CHECK_EQ(fabosd_topo_distance(topo, 0, 1), 21);
}

TEST(current_node_is_that_of_the_cpu)
{
    need_guest();
    CHECK_OK(fabosd_bind_string("3", 0, NULL));
    CHECK_EQ(fabosd_current_node(), 0);
    CHECK_OK(fabosd_bind_string("4", 0, NULL));
    CHECK_EQ(fabosd_current_node(), 1);
}

static void check_inside_2_and_4_with_domain_0(void)
{
    check_allowed("2,4", "0");
    CHECK_STR(selected(NULL, "+0,1"), "2,4");
    CHECK_STR(selected(NULL, "core:1"), "4");
    CHECK_STR(selected(NULL, "node:1"), "4");
    CHECK_STR(selected(NULL, "core:2"), "there is no core 2: the valid range is 0-1");
    check_refused("1", "cannot bind memory to node 1: outside the cpuset; "
                       "this process may use node 0");

    struct fabosd_cpuset allowed = cpus_of("2,4");
    CHECK_OK(fabosd_bind_string("2", 0, NULL));
    check_allowed("2,4", "0");
    CHECK_STR(selected(NULL, "all"), "2");
    CHECK_STR(planned(use_source(NULL), 2, (struct fabosd_plan_opts){.cpus = &allowed}), "2 4");
    allowed = cpus_of("2-4");
    CHECK(says(planned(use_source(NULL), 2, (struct fabosd_plan_opts){.cpus = &allowed}), "3"));
}

TEST(cpuset_sets_the_indexes_and_the_binding_confines)
{
    need_guest();
    enter_cpuset(cpus_of("2,4"));
    limit_memory(CPU_WHICH_PID, -1, 0);
    check_inside_2_and_4_with_domain_0();
}

static void enter_jail(void *id)
{
    CHECK_OK(jail_attach(*(const int *)id));
    check_inside_2_and_4_with_domain_0();
}

/* The jail shares the file system and has no network. */
TEST(jail_limits_like_a_cpuset)
{
    need_guest();
    if (geteuid() != 0)
        test_skip("needs root to make a jail");
    char words[][8] = {"path", "/", "persist"};
    struct iovec options[] = {
        {words[0], sizeof "path"}, {words[1], sizeof "/"}, {words[2], sizeof "persist"}, {NULL, 0}};
    int id = jail_set(options, COUNT(options), JAIL_CREATE);
    CHECK(id > 0);
    limit_cpus(CPU_WHICH_JAIL, id, cpus_of("2,4"));
    limit_memory(CPU_WHICH_JAIL, id, 0);
    child_finish(child_start(enter_jail, &id));
    CHECK_OK(jail_remove(id));
}

static atomic_int children_ended;

static void count_child(int signal_number)
{
    (void)signal_number;
    children_ended++;
}

TEST(loading_keeps_the_very_cpuset_and_shows_the_host_no_child)
{
    need_guest();
    enter_cpuset(cpus_of("1-6"));
    give_up_root();
    cpusetid_t before;
    cpusetid_t after;
    CHECK_OK(cpuset_getid(CPU_LEVEL_CPUSET, CPU_WHICH_PID, -1, &before));
    void (*const actions[])(int) = {count_child, SIG_IGN};
    for (size_t i = 0; i < COUNT(actions); i++) {
        CHECK(signal(SIGCHLD, actions[i]) != SIG_ERR);
        check_allowed("1-6", "0-1");
        CHECK_OK(cpuset_getid(CPU_LEVEL_CPUSET, CPU_WHICH_PID, -1, &after));
        CHECK_EQ(after, before);
        CHECK_EQ(children_ended, 0);
        CHECK(waitpid(-1, NULL, (int)(WNOHANG | WLINUXCLONE)) < 0 && errno == ECHILD);
    }

    struct fabosd_topo *topo = NULL;
    CHECK_OK(setrlimit(RLIMIT_NPROC, &(struct rlimit){1, 1}));
    CHECK_EQ(fabosd_topo_open(&topo, NULL, NULL), -EAGAIN);
}

static void wait_at_the_gate(void *arg, int index)
{
    (void)arg;
    (void)index;
}

static void *open_topologies(void *arg)
{
    for (int i = 0; i < 4; i++) {
        struct fabosd_topo *topo = NULL;
        CHECK_OK(fabosd_topo_open(&topo, NULL, NULL));
        fabosd_topo_close(topo);
    }
    return arg;
}

TEST(loading_in_two_threads_keeps_the_cpuset_the_bindings_and_the_policy)
{
    need_guest();
    enter_cpuset(cpus_of("1-6"));
    give_up_root();
    struct fabosd_cpuset cpus = cpus_of("5");
    struct fabosd_threads *group = NULL;
    CHECK_OK(fabosd_threads_start(&group, 1, wait_at_the_gate, NULL,
                                  &(struct fabosd_threads_opts){.cpus = &cpus}, NULL));
    CHECK_OK(fabosd_bind_string("2-3", 0, NULL));
    struct fabosd_mem_policy *policy = policy_of(FABOSD_MEM_PREFER, "1");
    CHECK_EQ(fabosd_mem_policy_apply(policy, NULL), 1);
    fabosd_mem_policy_close(policy);

    pthread_t other;
    CHECK_OK(pthread_create(&other, NULL, open_topologies, NULL));
    open_topologies(NULL);
    CHECK_OK(pthread_join(other, NULL));

    check_allowed("1-6", "0-1");
    CHECK_OK(fabosd_cpus_bound(&cpus, 0));
    CHECK_CPUS(&cpus, "2-3");
    CHECK_OK(fabosd_cpus_bound(&cpus, fabosd_threads_tid(group, 0)));
    CHECK_CPUS(&cpus, "5");
    domainset_t mask;
    int kind = 0;
    CHECK_OK(cpuset_getdomain(CPU_LEVEL_WHICH, CPU_WHICH_TID, -1, sizeof mask, &mask, &kind));
    CHECK(kind == DOMAINSET_POLICY_PREFER && DOMAINSET_ISSET(1, &mask));
    fabosd_threads_close(group);
}

TEST(cpuset_limits_a_policy_that_was_opened_before)
{
    need_guest();
    struct fabosd_mem_policy *bind = policy_of(FABOSD_MEM_BIND, "0-1");
    struct fabosd_mem_policy *prefer = policy_of(FABOSD_MEM_PREFER, "0");
    enter_cpuset(cpus_of("0-7"));
    limit_memory(CPU_WHICH_PID, -1, 1);
    check_every_use(bind, -ENXIO);
    check_every_use(prefer, 0);
}

static void check_cannot_place(enum fabosd_huge huge)
{
    struct fabosd_pages pages;
    struct fabosd_mem_policy *bind = policy_of(FABOSD_MEM_BIND, "1");
    struct fabosd_mem_policy *prefer = policy_of(FABOSD_MEM_PREFER, "1");
    struct fabosd_pages_opts opts = {.huge = huge, .policy = bind};
    CHECK_EQ(fabosd_pages_map(&pages, 2 * MIB, &opts), -ENOTSUP);
    opts.policy = prefer;
    CHECK_OK(fabosd_pages_map(&pages, 2 * MIB, &opts));
    CHECK(!pages.placed);
    CHECK_OK(fabosd_pages_unmap(&pages));
    fabosd_mem_policy_close(bind);
    fabosd_mem_policy_close(prefer);
}

TEST(pages_that_exist_before_their_mapping_returns_are_not_called_placed)
{
    need_guest();
    check_cannot_place(FABOSD_HUGE_REQUIRE);
    CHECK_OK(mlockall(MCL_FUTURE));
    check_cannot_place(FABOSD_HUGE_DEFAULT);
}
