/* Times plans for a loaded machine: bench_plan [TOPOLOGY [NEAR]]. The default has 384 CPUs. */
#include <fabosd.h>

#include <stdio.h>

enum {
    REPEATS = 21
};

static int time_plan(struct fabosd_topo *topo, int ranks, const char *near,
                     struct fabosd_error *err)
{
    const struct fabosd_plan_opts opts = {.near = near, .flags = FABOSD_PLAN_OVERSUBSCRIBE};
    int64_t total = 0;
    int64_t worst = 0;
    for (int i = 0; i < REPEATS; i++) {
        struct fabosd_plan *plan = NULL;
        const int64_t start = fabosd_clock_ns();
        const int rc = fabosd_plan_make(&plan, topo, ranks, &opts, err);
        const int64_t elapsed = fabosd_clock_ns() - start;
        if (rc != 0)
            return rc;
        fabosd_plan_free(plan);
        total += elapsed;
        worst = elapsed > worst ? elapsed : worst;
    }
    printf("%3d ranks: mean %.2f ms, worst %.2f ms\n", ranks, (double)total / (double)REPEATS / 1e6,
           (double)worst / 1e6);
    return 0;
}

int main(int argc, char **argv)
{
    static const int ranks[] = {1, 24, 50, 192, 384};
    struct fabosd_topo *topo = NULL;
    struct fabosd_error err;
    int rc = fabosd_topo_open(&topo, argc > 1 ? argv[1] : "pack:24 numa:1 core:8 pu:2", &err);
    for (size_t i = 0; rc == 0 && i < sizeof ranks / sizeof ranks[0]; i++)
        rc = time_plan(topo, ranks[i], argc > 2 ? argv[2] : NULL, &err);
    if (rc != 0)
        (void)fprintf(stderr, "bench_plan: %s\n", err.message);
    fabosd_topo_close(topo);
    return rc != 0;
}
