/* The model machine's settings. A change holds for the process and those that it forks. */
#ifndef FREEBSD_MODEL_H
#define FREEBSD_MODEL_H

#include <stdbool.h>
#include <sys/types.h>

struct freebsd_model {
    int overcommit;             /* vm.overcommit */
    off_t swap;                 /* the most that one object can book, where that is enforced */
    int large_pages;            /* the most that one object can get; -1: the platform has none */
    int large_page_signals;     /* how many more allocations of them end in EINTR */
    bool links_ignore_mappings; /* a kernel whose st_nlink is always 1 */
    bool null_has_filters;      /* as after FreeBSD 14: /dev/null is never readable */
    unsigned long baudrate;     /* of every interface; 0: the drivers do not say */
};

extern struct freebsd_model freebsd_model;

#endif
