/* Finding the allowed CPUs leaves no trace, not even in the request that Linux remembers. */
#include "bind/common.h"
#include "support/machine.h"

#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

/* Two threads ask for the same CPUs, and only one is then asked about. */
static void ask_and_grow(void *arg)
{
    static const char *const requests[] = {"0", "0,2", "0-1"};
    const struct fabosd_cpuset outside = cpus_of("3");
    (void)arg;
    for (size_t i = 0; i < COUNT(requests); i++) {
        struct sleeper twin;
        struct fabosd_cpuset allowed;
        CHECK_OK(write_setting(TEST_CGROUP, "cpuset.cpus", "0-3"));
        sleeper_start(&twin);
        bind_to(0, cpus_of(requests[i]));
        bind_to(twin.tid, cpus_of(requests[i]));
        CHECK_OK(write_setting(TEST_CGROUP, "cpuset.cpus", "0-1"));

        CHECK_OK(fabosd_cpus_allowed(&allowed, 0));
        CHECK_CPUS(&allowed, "0-1");
        CHECK_OK(fabosd_cpus_allowed(&allowed, getpid()));
        CHECK_EQ(fabosd_bind_thread(0, &outside, 0, NULL), -ENXIO);
        CHECK_EQ(fabosd_bind_process(0, &outside, 0, NULL), -ENXIO);

        CHECK_OK(write_setting(TEST_CGROUP, "cpuset.cpus", "0-3"));
        CHECK_SAME_CPUS(bound_cpus(0), bound_cpus(twin.tid));
        sleeper_stop(&twin);
    }
}

TEST(query_and_refusal_keep_the_request_for_a_growing_cpuset)
{
    run_in_cgroup("cpuset.cpus", "0-3", ask_and_grow);
}

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    CHECK(file != NULL && fputs(text, file) >= 0);
    CHECK_OK(fclose(file));
}

#define V1 "9 1 0:8 %s /proc/a\\040b rw shared:3 master:1 - cgroup x rw,cpu,cpuset\n"
#define V2 "9 1 0:9 %s /proc/a\\040b rw - cgroup2 none rw\n"

/* The files claim CPUs that no machine has, so a result shows which one was read. */
static void read_made_up_cgroups(void *arg)
{
    static const struct {
        const char *cgroup, *mount, *root;
        int last_cpu; /* or 0, if only a trial can tell */
    } cases[] = {
        {"3:cpu,cpuset:/job\n0::/\n", V1, "/", 8001},
        {"0::/job\n4:name=cpuset2:/x\n3:cpuset:/docker/a\\x2d1\n", V1, "/docker/a\\134x2d1", 8000},
        {"3:cpuset:/docker/ab\n", V1, "/docker/a", 0},
        {"1:memory:/x\n0::/job\n", V2, "/", 8003},
        {"0::/job/step:1/task\n", V2, "/", 8003},
        {"0::/\n", V2, "/", 8002},
        {"0::/../job\n", V2, "/", 0},
        {"0::/\n", V2, "/..", 0},
        {"3:cpuset:/\n0::/\n", V2, "/", 0},
        {"", V2, "/", 0},
        {"0::/\n", "9 1\n\n- cgroup2 %s", "/", 0},
    };
    const struct fabosd_cpuset real = allowed_cpus(1);
    (void)arg;
    enter_mount_namespace();
    hide_directory("/proc");
    CHECK(mkdir("/proc/thread-self", 0700) == 0 && mkdir("/proc/a b", 0700) == 0 &&
          mkdir("/proc/a b/job", 0700) == 0);
    put("/proc/a b/cpuset.effective_cpus", "0-8000\n");
    put("/proc/a b/job/cpuset.effective_cpus", "0-8001\n");
    put("/proc/a b/cpuset.cpus.effective", "0-8002\n");
    put("/proc/a b/job/cpuset.cpus.effective", "0-8003\n");
    for (size_t i = 0; i < COUNT(cases); i++) {
        char mounts[256] = "1 0 8:1 / / rw - ext4 /dev/cpuset rw\n"
                           "2 1 0:7 / /proc rw - cgroup cpuset rw,memory\n";
        const char *hole = strstr(cases[i].mount, "%s");
        const size_t used = strlen(mounts);
        (void)snprintf(mounts + used, sizeof mounts - used, "%.*s%s%s",
                       (int)(hole - cases[i].mount), cases[i].mount, cases[i].root, hole + 2);
        put("/proc/thread-self/mountinfo", mounts);
        put("/proc/thread-self/cgroup", cases[i].cgroup);
        const struct fabosd_cpuset allowed = allowed_cpus(1);
        CHECK_EQ(fabosd_cpuset_last(&allowed),
                 cases[i].last_cpu != 0 ? cases[i].last_cpu : fabosd_cpuset_last(&real));
    }
    CHECK_OK(umount("/proc"));
}

TEST(cpuset_is_found_as_hosts_and_containers_mount_it)
{
    child_finish(child_start(read_made_up_cgroups, NULL));
}
