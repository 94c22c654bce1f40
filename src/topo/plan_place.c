/* Seats ranks: first a device for each, then cores. */
#include "topo/planner.h"

#include <limits.h>
#include <stdlib.h>

enum {
    REMOTE_DISTANCE = 20 /* for a machine that tells no distances */
};

/* What further cores should be close to. */
struct anchor {
    struct fabosd_cpuset nodes;
    int package;
};

int fabosd__package_of(const struct fabosd_topo *topo, const struct fabosd_cpuset *cpus)
{
    struct fabosd_cpuset packages;
    fabosd_topo_find(&packages, topo, FABOSD_TOPO_PACKAGE, cpus);
    return fabosd_cpuset_next(&packages, -1);
}

static int64_t remoteness(const struct fabosd__planner *planner, const struct anchor *anchor,
                          const struct fabosd__domain *domain)
{
    int least = INT_MAX;
    FABOSD__EACH (node, &anchor->nodes) {
        int distance = fabosd_topo_distance(planner->topo, node, domain->node);
        if (distance == -ENOTSUP)
            distance = REMOTE_DISTANCE;
        if (distance > 0 && distance < least)
            least = distance;
    }
    return 2 * (int64_t)least + (domain->package != anchor->package);
}

static struct anchor anchor_of(const struct fabosd__planner *planner,
                               const struct fabosd_device *device)
{
    return (struct anchor){device->nodes, fabosd__package_of(planner->topo, &device->cpus)};
}

/* ---- Devices ---- */

static int64_t gap_to(const struct fabosd__planner *planner, const struct fabosd__target *target)
{
    if (target->size > 0)
        return 0;
    const struct anchor anchor = anchor_of(planner, target->device);
    int64_t least = INT64_MAX;
    for (int i = 0; i < planner->domain_count; i++) {
        const int64_t far = remoteness(planner, &anchor, &planner->domains[i]);
        least = far < least ? far : least;
    }
    return least;
}

static bool has_room(const struct fabosd__target *target)
{
    return target->located && target->room > 0;
}

/* Even shares come first, then local cores, then near ones, then an even load on the nodes. */
static bool is_better_target(const struct fabosd__target *a, const struct fabosd__target *b)
{
    if (a->ranks != b->ranks)
        return a->ranks < b->ranks;
    if (has_room(a) != has_room(b))
        return has_room(a);
    if (a->gap != b->gap)
        return a->gap < b->gap;
    return a->neighbours * b->domains < b->neighbours * a->domains;
}

/* Localities nest, as the machine's parts do. A local rank takes room from every target around its
 * own, and a full target leaves none to those inside it. */
static void take_room(struct fabosd__planner *planner, const struct fabosd__target *taker)
{
    struct fabosd__target *end = planner->targets + planner->target_count;
    const struct fabosd__target *full = NULL;
    for (struct fabosd__target *around = planner->targets; around < end; around++) {
        if (fabosd_cpuset_is_subset(&taker->cores, &around->cores) && --around->room == 0 &&
            (full == NULL || around->size > full->size))
            full = around;
    }
    for (struct fabosd__target *inside = planner->targets; full != NULL && inside < end; inside++) {
        if (fabosd_cpuset_is_subset(&inside->cores, &full->cores))
            inside->room = 0;
    }
}

static void choose_target(struct fabosd__planner *planner, struct fabosd__seat *seat)
{
    struct fabosd__target *end = planner->targets + planner->target_count;
    struct fabosd__target *best = planner->targets;
    for (struct fabosd__target *target = best + 1; target < end; target++) {
        if (is_better_target(target, best))
            best = target;
    }
    *seat =
        (struct fabosd__seat){.target = best, .local = has_room(best), .missing = planner->share};
    best->ranks++;
    if (seat->local)
        take_room(planner, best);
    for (struct fabosd__target *other = planner->targets; best->located && other < end; other++)
        other->neighbours += fabosd_cpuset_intersects(&other->cores, &best->cores);
}

/* ---- Cores ---- */

/* One that holds all the missing cores comes first, the one with the fewest ranks of those. */
static bool is_better_domain(const struct fabosd__domain *a, const struct fabosd__domain *b,
                             int missing)
{
    if (a->usable >= missing && b->usable >= missing && a->ranks != b->ranks)
        return a->ranks < b->ranks;
    return a->usable > b->usable;
}

/* Returns the position of the best domain with any of the `usable` cores, or -1. */
static int choose_domain(struct fabosd__planner *planner, const struct fabosd_cpuset *usable,
                         int missing, const struct anchor *anchor /* or NULL */)
{
    for (int i = 0; i < planner->domain_count; i++)
        planner->domains[i].usable = 0;
    FABOSD__EACH (core, usable)
        planner->domains[planner->cores[core].domain].usable++;

    int best = -1;
    int64_t nearest = INT64_MAX;
    for (int i = 0; i < planner->domain_count; i++) {
        const struct fabosd__domain *domain = &planner->domains[i];
        if (domain->usable == 0)
            continue;
        const int64_t far = anchor != NULL ? remoteness(planner, anchor, domain) : 0;
        if (best < 0 || far < nearest ||
            (far == nearest && is_better_domain(domain, &planner->domains[best], missing))) {
            best = i;
            nearest = far;
        }
    }
    return best;
}

/* Takes free cores from `pool` until the seat is full or none is left: those nearest to `anchor`,
 * or without one to the first that it takes. */
static void fill(struct fabosd__planner *planner, struct fabosd__seat *seat,
                 const struct fabosd_cpuset *pool, const struct anchor *anchor /* or NULL */)
{
    struct anchor first = {0};
    while (seat->missing > 0) {
        struct fabosd_cpuset usable;
        fabosd_cpuset_and(&usable, pool, &planner->free);
        const int chosen = choose_domain(planner, &usable, seat->missing, anchor);
        if (chosen < 0)
            return;
        struct fabosd__domain *domain = &planner->domains[chosen];
        domain->ranks += seat->missing == planner->share;
        FABOSD__EACH (core, &usable) {
            if (planner->cores[core].domain == chosen && seat->missing > 0) {
                fabosd_cpuset_add(&seat->cores, core);
                fabosd_cpuset_remove(&planner->free, core);
                seat->missing--;
            }
        }
        if (anchor == NULL) {
            fabosd_cpuset_add(&first.nodes, domain->node);
            first.package = domain->package;
            anchor = &first;
        }
    }
}

/* Those with the least choice go first, so that nobody takes what only another can use. */
static int compare_urgency(const void *left, const void *right)
{
    const struct fabosd__seat *a = left;
    const struct fabosd__seat *b = right;
    if (a->local != b->local)
        return b->local - a->local;
    if (a->target->size != b->target->size)
        return a->target->size - b->target->size;
    return (a->target > b->target) - (a->target < b->target);
}

void fabosd__plan_round(struct fabosd__planner *planner, struct fabosd__seat *seats, int count)
{
    struct fabosd__seat *end = seats + count;
    planner->free = planner->all;
    for (int i = 0; i < planner->target_count; i++) {
        struct fabosd__target *target = &planner->targets[i];
        target->room = target->size / planner->share;
        target->gap = gap_to(planner, target);
    }
    for (struct fabosd__seat *seat = seats; seat < end; seat++)
        choose_target(planner, seat);
    qsort(seats, (size_t)count, sizeof *seats, compare_urgency);

    for (struct fabosd__seat *seat = seats; seat < end; seat++) {
        if (seat->target->located)
            fill(planner, seat, &seat->target->cores, NULL);
    }
    for (struct fabosd__seat *seat = seats; seat < end; seat++) {
        if (seat->target->located && seat->missing > 0) {
            const struct anchor anchor = anchor_of(planner, seat->target->device);
            fill(planner, seat, &planner->all, &anchor);
        }
    }
    for (struct fabosd__seat *seat = seats; seat < end; seat++)
        fill(planner, seat, &planner->all, NULL);
}
