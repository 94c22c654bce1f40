/* The userfaultfds and their events. A page takes only one userfaultfd, so all monitors use the
 * same ones, with one reader thread and one ring of events. Each userfaultfd is a lane in the sense
 * of core/memmon/sys.h. */
#ifndef FABOSD_LINUX_UFFD_READER_H
#define FABOSD_LINUX_UFFD_READER_H

#include "core/memmon/sys.h"

struct fabosd__uffd_event {
    enum fabosd__uffd_change {
        FABOSD__UFFD_DROPPED, /* madvise() took the pages, and the mapping stays */
        FABOSD__UFFD_UNMAPPED,
        FABOSD__UFFD_MOVED /* the registration has moved too; a second event unmaps the old place */
    } change;
    unsigned lane;
    uintptr_t start, end;
    uintptr_t moved_to;
};

/* Twice the number of events in the ring so far, plus one while the next is being read. */
extern _Atomic uint64_t fabosd__uffd_generation;

/* Starts the reader with one lane, and proves that releases show, also while they are in flight. */
int fabosd__uffd_start(const char **why);

/* Opens the other lanes. After a failure it is as if it had not been called. */
int fabosd__uffd_open_all_lanes(const char **why);

/* Ends the reader, if it runs, and every registration. Releases in flight go on their way, and all
 * lanes are closed from then on. */
void fabosd__uffd_end_reader(void);

/* Does that, and undoes the rest of the start. */
void fabosd__uffd_stop(void);

/* The same in a forked child, which has only the descriptors. */
void fabosd__uffd_abandon(void);

/* Has the kernel send events for whole pages, and splits mappings at both ends of the range. Pages
 * that the lane has already stay as they are. Returns -EBUSY if another userfaultfd has any. */
int fabosd__uffd_register(unsigned lane, uintptr_t start, uintptr_t end);

/* Undoes that, unless another userfaultfd has any of the pages by now. */
void fabosd__uffd_unregister(unsigned lane, uintptr_t start, uintptr_t end);

/* Returns 0 if every release so far in this set of lanes is in the ring, and else -EAGAIN, or
 * -EBADF for a lane that is closed. It makes one system call for each lane. */
int fabosd__uffd_settle(uint32_t set);

/* Gives the events of releases that have returned a moment to reach the ring. */
void fabosd__uffd_await_reader(void);

/* Copies an event whose number is below half the generation. Returns false if it is lost. */
bool fabosd__uffd_event(struct fabosd__uffd_event *out, uint64_t number);

#endif
