/* Files of /sys and /proc as containers and vendors' kernels write them. */
#include "support/machine.h"
#include "topo/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#define CPU_DIR "/sys/devices/system/cpu"

static void show_instead(const char *file, const char *text)
{
    char path[PATH_SIZE];
    write_temporary(path, text);
    const bool mounted = mount(path, file, NULL, MS_BIND, NULL) == 0;
    CHECK_OK(unlink(path));
    if (!mounted)
        test_skip("needs the right to mount over files of /sys and /proc");
}

/* lxcfs derives the file from the container's CPU quota, and leaves the binding alone. */
static void plan_under_lxcfs(void *arg)
{
    const struct fabosd_cpuset two = cpus_of("0-1");
    (void)arg;
    if (fabosd_bind_thread(0, &two, 0, NULL) != 0)
        test_skip("needs CPUs 0-1");
    enter_mount_namespace();
    show_instead(CPU_DIR "/online", "0\n");
    const struct fabosd_select_opts opts = {.topo = use_source(NULL)};
    struct fabosd_cpuset all;
    CHECK_OK(fabosd_select(&all, "all", &opts, NULL));
    char *of_all = strdup(planned(opts.topo, 1, (struct fabosd_plan_opts){.cpus = &all}));
    CHECK(of_all != NULL);
    CHECK_STR(planned(opts.topo, 1, (struct fabosd_plan_opts){0}), of_all);
    free(of_all);
    CHECK_OK(fabosd_bind_string("1", 0, NULL));
    CHECK_OK(fabosd_cpus_allowed(&all, 0));
    CHECK(fabosd_cpuset_is_subset(&two, &all));
}

TEST(plan_uses_the_cpus_that_are_both_bound_and_shown)
{
    child_finish(child_start(plan_under_lxcfs, NULL));
}

static void read_odd_files(void *arg)
{
    static const char *const nothing[] = {"", "\n", "(null)\n", "         (null)\n"};
    (void)arg;
    enter_mount_namespace();
    for (size_t i = 0; i < COUNT(nothing); i++) {
        struct fabosd_pages pages;
        show_instead(CPU_DIR "/isolated", nothing[i]);
        CHECK(says(selected(NULL, "isolated"), "the kernel has isolated none"));
        show_instead("/proc/meminfo", nothing[i]);
        CHECK_OK(
            fabosd_pages_map(&pages, MIB, &(struct fabosd_pages_opts){.huge = FABOSD_HUGE_PREFER}));
        CHECK_OK(fabosd_pages_unmap(&pages));
        CHECK(umount(CPU_DIR "/isolated") == 0 && umount("/proc/meminfo") == 0);
    }
}

TEST(masked_and_null_files_mean_nothing)
{
    child_finish(child_start(read_odd_files, NULL));
}
