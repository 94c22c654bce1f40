/* The plan options, which `plan` and `run --per-rank` share so that they always agree. */
#include "command.h"

bool take_planning_option(struct planning *planning, int code, const char *value)
{
    switch (code) {
    case 'n':
        planning->ranks = parse_number("--ranks", value, 1, FABOSD_PLAN_RANKS_MAX);
        return true;
    case 'c':
        planning->opts.cores_per_rank = parse_number("--cores-per-rank", value, 1, FABOSD_CPU_MAX);
        return true;
    case 'd':
        planning->opts.near = value;
        return true;
    case 'o':
        planning->opts.flags |= FABOSD_PLAN_OVERSUBSCRIBE;
        return true;
    default:
        return false;
    }
}

struct fabosd_plan *make_plan(const struct planning *planning, struct selection *selection)
{
    selection->near_devices = planning->opts.near != NULL;
    struct fabosd_topo *topo = topology_of(selection);
    if (selection->cpus == NULL)
        selection->cpus = "all";
    const struct fabosd_cpuset cpus = resolve_cpus(selection);
    struct fabosd_plan_opts opts = planning->opts;
    opts.cpus = &cpus;

    struct fabosd_plan *plan = NULL;
    struct fabosd_error err;
    const int rc = fabosd_plan_open(&plan, topo, planning->ranks, &opts, &err);
    if (rc != 0) {
        complain("%s", err.message);
        if (rc == -ENOSPC && !(opts.flags & FABOSD_PLAN_OVERSUBSCRIBE))
            hint("--oversubscribe lets ranks share cores");
        give_up();
    }
    return plan;
}

void print_warnings(const struct fabosd_plan *plan)
{
    for (int i = 0; i < plan->warning_count; i++)
        warn("%s", plan->warnings[i]);
}
