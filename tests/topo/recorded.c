/* Recorded machines from hwloc's test suite, where they are at hand. */
#include "topo/machine.h"

#include <stdlib.h>
#include <string.h>

TEST(recorded_lists_and_masks_agree)
{
    char *text = NULL;
    char *rest = NULL;
    int pairs = 0;
    CHECK(fabosd_file_load(&text, NULL, recorded("sysfs-pairs.tsv"), 16 * MIB) > 0);
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (*line == '#')
            continue;
        char *list = strchr(line, '\t');
        char *mask = strrchr(line, '\t');
        CHECK(list != NULL && mask != list && strlen(mask) < 4000);
        *mask++ = '\0';
        char prefixed[4096] = "mask:";
        memcpy(prefixed + strlen(prefixed), mask, strlen(mask) + 1);
        struct fabosd_cpuset cpus;
        CHECK_OK(fabosd_select(&cpus, list, NULL, NULL));
        const struct fabosd_cpuset from_mask = cpus_of(prefixed);
        CHECK(fabosd_cpuset_equal(&cpus, &from_mask));
        pairs++;
    }
    CHECK(pairs > 0);
    free(text);
}

TEST(recorded_nics_get_their_nodes)
{
    struct fabosd_topo *topo = use_source(recorded("192em64t-24n8c2t.xml"));
    CHECK_STR(planned(topo, 2, (struct fabosd_plan_opts){.cores_per_rank = 4, .near = "nic"}),
              "48-51,240-243@mlx4_0 52-55,244-247@mlx4_0");
    CHECK_STR(planned(topo, 2, (struct fabosd_plan_opts){.cores_per_rank = 8, .near = "eth0,eth5"}),
              "0-7,192-199@eth0 32-39,224-231@eth5");
}

TEST(recorded_gpus_count_once)
{
    static const char *const names[] = {"cuda0", "cuda1", "cuda2", "cuda3"};
    struct fabosd_topo *topo = use_source(recorded("power8gpudistances.xml"));
    struct fabosd_plan *plan = NULL;
    CHECK_OK(fabosd_plan_open(&plan, topo, 4, &(struct fabosd_plan_opts){.near = "gpu"}, NULL));
    for (size_t i = 0; i < COUNT(names); i++) {
        CHECK_STR(plan->ranks[i].device, names[i]);
        CHECK_CPUS(&plan->ranks[i].nodes, i < 2 ? "0" : "1");
    }
    CHECK_EQ(plan->warning_count, 0);
    fabosd_plan_close(plan);
}

TEST(recorded_cores_without_a_node_are_planned)
{
    struct fabosd_topo *topo = use_source(recorded("16amd64-8n2c-cpusets.xml"));
    CHECK_STR(planned(topo, 10, (struct fabosd_plan_opts){0}), "0 1 2 3 5 6 12 13 14 15");
}
