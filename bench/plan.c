/* Plans for a loaded machine of 384 CPUs in 24 nodes. */
#include "harness.h"

#include <fabosd.h>

static struct fabosd_topo *topo;

static void load(const void *arg)
{
    (void)arg;
    BENCH_CHECK(fabosd_topo_open(&topo, "pack:24 numa:1 core:8 pu:2", NULL) == 0);
}

static void plan(const void *ranks, uint64_t count)
{
    const struct fabosd_plan_opts opts = {.flags = FABOSD_PLAN_OVERSUBSCRIBE};
    while (count--) {
        struct fabosd_plan *made = NULL;
        BENCH_CHECK(fabosd_plan_open(&made, topo, *(const int *)ranks, &opts, NULL) == 0);
        fabosd_plan_close(made);
    }
}

static void plan_row(const char *name, int ranks)
{
    bench_row(&(struct bench_row){
        .name = name,
        .contenders = {{.name = "fabosd", .arg = &ranks, .setup = load, .run = plan}}});
}

void bench_rows(void)
{
    plan_row("Plan 24 ranks on 192 cores", 24);
    plan_row("Plan 192 ranks on 192 cores", 192);
    plan_row("Plan 384 ranks on 192 cores", 384);
}
