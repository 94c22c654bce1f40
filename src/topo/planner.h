/* The planner's working state. Sets of cores hold positions in `cores`. */
#ifndef FABOSD_TOPO_PLANNER_H
#define FABOSD_TOPO_PLANNER_H

#include "topo/topo.h"

/* The cores of one node, of several with the same CPUs, or of none. */
struct fabosd__domain {
    int node;    /* -1 for none */
    int package; /* of its first core; -1 for none */
    int size;
    int ranks;  /* that start here */
    int usable; /* by the rank that is being placed */
};

struct fabosd__core {
    struct fabosd_cpuset cpus; /* its threads that the plan may use */
    int domain;
};

/* A device to share out. A plan without devices has one target with neither name nor locality. */
struct fabosd__target {
    const struct fabosd_device *device; /* or NULL */
    const char *name;                   /* as the caller knows it; not terminated */
    int name_length;
    bool located;
    struct fabosd_cpuset cores; /* local to it; all of them unless `located` */
    int size;                   /* of `cores` */
    int domains;                /* that `cores` touch */
    int ranks;                  /* its own */
    int neighbours;             /* ranks of the targets that share cores with it */
    int room;                   /* for more ranks in `cores`, in this round */
    int64_t gap;                /* how remote the plan's nearest core is; 0 if `cores` has any */
};

/* A rank before it has its number. */
struct fabosd__seat {
    struct fabosd__target *target;
    bool local; /* its target has room for all of it */
    int missing;
    struct fabosd_cpuset cores;
};

struct fabosd__planner {
    struct fabosd_topo *topo;
    int share; /* cores for each rank */
    int core_count, domain_count, target_count, seat_count;
    struct fabosd__core *cores;
    struct fabosd__domain *domains;
    struct fabosd__target *targets;
    struct fabosd__seat *seats;
    struct fabosd_cpuset all, free;
};

/* The lowest package that holds any of `cpus`, or a negative number. */
int fabosd__package_of(const struct fabosd_topo *topo, const struct fabosd_cpuset *cpus);

/* Fills in the targets, once the cores are there. */
int fabosd__plan_targets(struct fabosd__planner *planner, const char *near /* or NULL */,
                         struct fabosd_error *err);

/* Gives each of `count` zeroed seats a target and cores of its own. There must be enough cores. */
void fabosd__plan_round(struct fabosd__planner *planner, struct fabosd__seat *seats, int count);

/* Writes out the seats, in their order, with warnings. Errors: -ENOMEM. */
int fabosd__plan_report(struct fabosd_plan **out, const struct fabosd__planner *planner,
                        int cores_asked);

#endif
