/* Makes a plan: checks the request, surveys the cores, seats the ranks and numbers them. */
#include "core/cpuset/listed.h"
#include "topo/planner.h"

#include <stdlib.h>

/* ---- The machine ---- */

static void add_core(struct fabosd__planner *planner, const struct fabosd_cpuset *cpus)
{
    const int node = fabosd__home_node(planner->topo, cpus);
    int domain = 0;
    while (domain < planner->domain_count && planner->domains[domain].node != node)
        domain++;
    if (domain == planner->domain_count)
        planner->domains[planner->domain_count++] = (struct fabosd__domain){
            .node = node, .package = fabosd__package_of(planner->topo, cpus)};
    planner->domains[domain].size++;
    fabosd_cpuset_add(&planner->all, planner->core_count);
    planner->cores[planner->core_count++] = (struct fabosd__core){*cpus, domain};
}

static int survey(struct fabosd__planner *planner, const struct fabosd_cpuset *given,
                  struct fabosd_error *err)
{
    const struct fabosd_topo *topo = planner->topo;
    const struct fabosd__level *cores = &topo->levels[FABOSD_TOPO_CORE];
    struct fabosd_cpuset cpus;
    const int rc = given == NULL ? fabosd__inherited(&cpus, topo, err) : 0;
    if (rc != 0)
        return rc;
    if (given != NULL && !fabosd_cpuset_is_subset(given, &topo->allowed)) {
        fabosd_cpuset_minus(&cpus, given, &topo->allowed);
        return FABOSD__FAIL(err, -ENXIO, 0, "cannot plan with CPUs %s: the job may use %s",
                            fabosd__listed(&cpus).text, fabosd__listed(&topo->allowed).text);
    }
    fabosd_cpuset_and(&cpus, given != NULL ? given : &cpus, &topo->allowed);

    planner->cores = calloc((size_t)cores->count + 1, sizeof *planner->cores);
    planner->domains =
        calloc((size_t)topo->levels[FABOSD_TOPO_NODE].count + 1, sizeof *planner->domains);
    if (planner->cores == NULL || planner->domains == NULL)
        return FABOSD__NO_MEMORY(err);
    for (int i = 0; i < cores->count; i++) {
        struct fabosd_cpuset threads;
        fabosd_cpuset_and(&threads, &cores->objects[i].is.cpus, &cpus);
        if (!fabosd_cpuset_is_empty(&threads))
            add_core(planner, &threads);
    }
    if (planner->core_count == 0)
        return FABOSD__FAIL(err, -ENXIO, 0, "there is no CPU to plan with");
    return 0;
}

/* ---- Seating ---- */

static int choose_share(struct fabosd__planner *planner, const struct fabosd_plan_opts *opts,
                        struct fabosd_error *err)
{
    const int cores = planner->core_count;
    const int ranks = planner->seat_count;
    int share = opts->cores_per_rank > 0 ? opts->cores_per_rank : cores / ranks;
    if (share == 0)
        share = 1;
    if (share > cores / ranks && !(opts->flags & FABOSD_PLAN_OVERSUBSCRIBE))
        return FABOSD__FAIL(
            err, -ENOSPC, 0,
            "too few cores: %d x %d for the ranks makes %lld, but the CPUs hold %d; "
            "ask for fewer, or oversubscribe",
            ranks, share, (long long)ranks * share, cores);
    planner->share = share < cores ? share : cores;
    return 0;
}

/* Ranks are numbered device by device, and then along the machine. */
static int compare_place(const void *left, const void *right)
{
    const struct fabosd__seat *a = left;
    const struct fabosd__seat *b = right;
    if (a->target != b->target)
        return a->target > b->target ? 1 : -1;
    int x = -1;
    int y = -1;
    do {
        x = fabosd_cpuset_next(&a->cores, x);
        y = fabosd_cpuset_next(&b->cores, y);
    } while (x == y && x >= 0);
    return x - y;
}

/* When the cores are used up, another round starts on all of them. */
static int seat_ranks(struct fabosd__planner *planner, struct fabosd_error *err)
{
    const int round = planner->core_count / planner->share;
    planner->seats = calloc((size_t)planner->seat_count, sizeof *planner->seats);
    if (planner->seats == NULL)
        return FABOSD__NO_MEMORY(err);
    for (int done = 0; done < planner->seat_count; done += round) {
        const int left = planner->seat_count - done;
        fabosd__plan_round(planner, planner->seats + done, left < round ? left : round);
    }
    qsort(planner->seats, (size_t)planner->seat_count, sizeof *planner->seats, compare_place);
    return 0;
}

static int check_request(int ranks, const struct fabosd_plan_opts *opts, struct fabosd_error *err)
{
    if (ranks < 1 || ranks > FABOSD_PLAN_RANKS_MAX)
        return FABOSD__FAIL(err, -EINVAL, 0, "cannot plan for %d ranks: the valid range is 1-%d",
                            ranks, FABOSD_PLAN_RANKS_MAX);
    if (opts->cores_per_rank < 0)
        return FABOSD__FAIL(err, -EINVAL, 0, "a rank cannot have %d cores", opts->cores_per_rank);
    if ((opts->flags & ~(uint32_t)FABOSD_PLAN_OVERSUBSCRIBE) != 0)
        return FABOSD__FAIL(err, -EINVAL, 0, "unknown flag");
    return 0;
}

int fabosd_plan_open(struct fabosd_plan **out, struct fabosd_topo *topo, int ranks,
                     const struct fabosd_plan_opts *opts, struct fabosd_error *err)
{
    static const struct fabosd_plan_opts defaults;
    if (opts == NULL)
        opts = &defaults;
    struct fabosd__planner planner = {.topo = topo, .seat_count = ranks};
    int rc = check_request(ranks, opts, err);
    if (rc == 0)
        rc = survey(&planner, opts->cpus, err);
    if (rc == 0)
        rc = fabosd__plan_targets(&planner, opts->near, err);
    if (rc == 0)
        rc = choose_share(&planner, opts, err);
    if (rc == 0)
        rc = seat_ranks(&planner, err);
    if (rc == 0 && fabosd__plan_report(out, &planner, opts->cores_per_rank) != 0)
        rc = FABOSD__NO_MEMORY(err);
    free(planner.seats);
    free(planner.targets);
    free(planner.domains);
    free(planner.cores);
    return rc;
}
