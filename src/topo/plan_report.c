/* Turns seats into the caller's plan, and says where it falls short. */
#include "core/cpuset/listed.h"
#include "topo/planner.h"

#include <stdlib.h>
#include <string.h>

enum {
    GENERAL_WARNINGS = 3 /* beside one for each target */
};

/* The plan comes first, so that a pointer to it frees the whole. */
struct report {
    struct fabosd_plan plan;
    char *names; /* of the targets, one after another */
};

static int warn(struct fabosd_plan *plan, const struct fabosd_error *warning)
{
    char *copy = strdup(warning->message);
    if (copy == NULL)
        return -ENOMEM;
    plan->warnings[plan->warning_count++] = copy;
    return 0;
}

static const char *plural(const struct fabosd_cpuset *ranks)
{
    return fabosd_cpuset_count(ranks) > 1 ? "s" : "";
}

static int warn_of_sharing(struct fabosd_plan *plan, const struct fabosd__planner *planner,
                           int cores_asked)
{
    const int round = planner->core_count / planner->share;
    struct fabosd_error warning;
    int rc = 0;
    if (cores_asked > planner->share) {
        fabosd__say(&warning, 0, "oversubscribed: a rank gets all cores, which is %d, not %d",
                    planner->share, cores_asked);
        rc = warn(plan, &warning);
    }
    if (rc == 0 && planner->seat_count > round) {
        fabosd__say(&warning, 0, "oversubscribed: up to %d ranks share a core",
                    (planner->seat_count + round - 1) / round);
        rc = warn(plan, &warning);
    }
    return rc;
}

static int warn_of_target(struct fabosd_plan *plan, const struct fabosd__planner *planner,
                          const struct fabosd__target *target)
{
    struct fabosd_cpuset ranks = {0};
    struct fabosd_error warning;
    for (int i = 0; i < planner->seat_count && target->device != NULL; i++) {
        const struct fabosd__seat *seat = &planner->seats[i];
        if (seat->target == target &&
            !(target->located && fabosd_cpuset_is_subset(&seat->cores, &target->cores)))
            fabosd_cpuset_add(&ranks, i);
    }
    if (fabosd_cpuset_is_empty(&ranks))
        return 0;
    fabosd__say(&warning, 0,
                target->located
                    ? "too few cores are local to %.*s: rank%s %s got the nearest others"
                    : "the locality of %.*s is unknown: rank%s %s may be far from it",
                target->name_length, target->name, plural(&ranks), fabosd__listed(&ranks).text);
    return warn(plan, &warning);
}

/* A rank that is larger than every node spans several as a matter of course. */
static int warn_of_spans(struct fabosd_plan *plan, const struct fabosd__planner *planner)
{
    bool could_fit = false;
    for (int i = 0; i < planner->domain_count; i++)
        could_fit |= planner->domains[i].size >= planner->share;

    struct fabosd_cpuset ranks = {0};
    for (int i = 0; could_fit && i < planner->seat_count; i++) {
        const struct fabosd_cpuset *cores = &planner->seats[i].cores;
        const int home = planner->cores[fabosd_cpuset_next(cores, -1)].domain;
        FABOSD__EACH (core, cores) {
            if (planner->cores[core].domain != home)
                fabosd_cpuset_add(&ranks, i);
        }
    }
    if (fabosd_cpuset_is_empty(&ranks))
        return 0;
    struct fabosd_error warning;
    fabosd__say(&warning, 0, "rank%s %s must span nodes to get %d cores", plural(&ranks),
                fabosd__listed(&ranks).text, planner->share);
    return warn(plan, &warning);
}

static void write_ranks(struct report *report, const struct fabosd__planner *planner)
{
    char *next_name = report->names;
    const char *name = NULL;
    for (int i = 0; i < planner->seat_count; i++) {
        const struct fabosd__seat *seat = &planner->seats[i];
        const struct fabosd__target *target = seat->target;
        struct fabosd_rank *rank = &report->plan.ranks[i];
        if (target->device != NULL && (i == 0 || target != seat[-1].target)) {
            name = memcpy(next_name, target->name, (size_t)target->name_length);
            next_name += target->name_length + 1;
        }
        rank->device = name;
        FABOSD__EACH (core, &seat->cores)
            fabosd_cpuset_or(&rank->cpus, &rank->cpus, &planner->cores[core].cpus);
        fabosd_topo_find(&rank->nodes, planner->topo, FABOSD_TOPO_NODE, &rank->cpus);
    }
}

static int write_report(struct report *report, const struct fabosd__planner *planner,
                        int cores_asked)
{
    struct fabosd_plan *plan = &report->plan;
    size_t names_size = 1;
    for (int i = 0; i < planner->target_count; i++)
        names_size += (size_t)planner->targets[i].name_length + 1;
    report->names = calloc(names_size, 1);
    plan->rank_count = planner->seat_count;
    plan->ranks = calloc((size_t)plan->rank_count, sizeof *plan->ranks);
    plan->warnings = calloc((size_t)planner->target_count + GENERAL_WARNINGS, sizeof(char *));
    if (report->names == NULL || plan->ranks == NULL || plan->warnings == NULL)
        return -ENOMEM;

    write_ranks(report, planner);
    int rc = warn_of_sharing(plan, planner, cores_asked);
    for (int i = 0; rc == 0 && i < planner->target_count; i++)
        rc = warn_of_target(plan, planner, &planner->targets[i]);
    return rc == 0 ? warn_of_spans(plan, planner) : rc;
}

int fabosd__plan_report(struct fabosd_plan **out, const struct fabosd__planner *planner,
                        int cores_asked)
{
    struct report *report = calloc(1, sizeof *report);
    if (report == NULL)
        return -ENOMEM;
    const int rc = write_report(report, planner, cores_asked);
    if (rc == 0)
        *out = &report->plan;
    else
        fabosd_plan_close(&report->plan);
    return rc;
}

void fabosd_plan_close(struct fabosd_plan *plan)
{
    struct report *report = (struct report *)plan;
    if (plan == NULL)
        return;
    for (int i = 0; i < plan->warning_count; i++)
        free(plan->warnings[i]);
    free(plan->warnings);
    free(plan->ranks);
    free(report->names);
    free(report);
}
