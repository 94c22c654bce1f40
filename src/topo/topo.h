/* A topology as selectors and the planner see it: plain sets, copied out of hwloc. */
#ifndef FABOSD_TOPO_TOPO_H
#define FABOSD_TOPO_TOPO_H

#include "core/base/message.h"

#define FABOSD__EACH(member, set)                                                                  \
    for (int(member) = fabosd_cpuset_next(set, -1); (member) >= 0;                                 \
         (member) = fabosd_cpuset_next(set, member))

struct fabosd__object {
    int number;
    struct fabosd_topo_object is;
};

/* The objects of one type, by rising number. */
struct fabosd__level {
    int count;
    struct fabosd__object *objects;
};

/* How well a device fits the words "nic" and "gpu", which mean the best grade that a machine has.
 * So a management controller's display is no GPU beside a real one. */
enum fabosd__grade {
    FABOSD__GRADE_NONE,
    FABOSD__GRADE_BASIC,   /* an interface; a display */
    FABOSD__GRADE_RENDERS, /* a GPU with a render node */
    FABOSD__GRADE_CLASS,   /* an accelerator by its PCI class */
    FABOSD__GRADE_BEST     /* RDMA; a GPU that a compute runtime names */
};

struct fabosd__device {
    struct fabosd_device is;
    char *strings; /* holds is.name and is.names */
    enum fabosd__grade nic, gpu;
};

/* Also holds devices of no kind, such as disks, which only a name finds. */
struct fabosd__devices {
    size_t count;
    struct fabosd__device all[];
};

struct fabosd_topo {
    bool is_this_machine;
    struct fabosd_cpuset online, allowed, allowed_nodes;
    struct fabosd__level levels[FABOSD_TOPO_KIND + 1];
    int *distances; /* a square by position among the nodes, 0 where unknown; or NULL */
    _Atomic(struct fabosd__devices *) devices; /* NULL until needed, and set once */
};

/* Returns NULL if there is none. */
const struct fabosd__object *fabosd__object(const struct fabosd_topo *topo,
                                            enum fabosd_topo_type type, int number);

/* Of the nodes that hold any of `cpus`, the smallest, and of equal ones the lowest; or -1. */
int fabosd__home_node(const struct fabosd_topo *topo, const struct fabosd_cpuset *cpus);

/* What "all" means unless the caller says. With NULL, it loads nothing and may be -ENOSYS. */
int fabosd__inherited(struct fabosd_cpuset *out, const struct fabosd_topo *topo /* or NULL */,
                      struct fabosd_error *err);

#endif
