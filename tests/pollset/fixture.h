/* What the pollset's suites share. The variant names the backend, or is "spin" for epoll
 * with FABOSD_POLLSET_SPIN. */
#ifndef TEST_POLLSET_FIXTURE_H
#define TEST_POLLSET_FIXTURE_H

#include "support/test.h"

#include <stdatomic.h>
#include <unistd.h>

#define IN_OUT (FABOSD_IN | FABOSD_OUT)

/* For a wait that must end for another reason. */
#define PATIENCE FABOSD_MSEC(120000)

/* Empty waits in a row after which a spinning set relies on its doorbell: usually, and when arming
 * it has failed for a shortage. */
enum {
    SPINS_TO_ARM = 12,
    SPINS_TO_RETRY = 4200
};

enum fabosd_poll_backend backend_under_test(void);
bool spin_under_test(void);
struct fabosd_pollset *open_set(void);
struct fabosd_pollset *open_set_with(struct fabosd_pollset_opts opts);

/* Connected, non-blocking stream sockets. Tests watch `near` and act on `far`. */
struct pair {
    int near, far;
};

struct pair open_pair(void);
struct pair open_readable_pair(void);
void close_pair(struct pair pair);
void put_byte(int fd);
void take_byte(int fd);

/* Writes until the descriptor takes no more. */
void fill(int fd);

/* An empty regular file without a name. */
int open_file(void);

/* Raises the limit on open descriptors to `count`, or skips. */
void need_descriptors(int count);

/* A context that tells which descriptor it was made for. */
void *context_of(int fd);

/* Adds `fd` with context_of(fd). */
void watch(struct fabosd_pollset *set, int fd, uint32_t events);

/* Deletes a registration whose descriptor was closed first while a dup, which stays open, lived.
 * Returns that dup and its peer. */
struct pair delete_too_late(struct fabosd_pollset *set);

/* Checks that so many waits of timeout 0 report nothing. */
void spin_idly(struct fabosd_pollset *set, int waits);

/* Checks that a wait reports `fd` alone, with exactly these of IN and OUT. Returns the hints.
 * The spin variant spins for it. */
uint32_t expect_only(struct fabosd_pollset *set, int fd, uint32_t events);

/* Checks that a short wait reports nothing and lasts to its deadline. The spin variant then arms
 * its doorbell. */
void expect_quiet(struct fabosd_pollset *set);

/* Checks that a wait with no deadline in sight returns 0. */
void expect_woken(struct fabosd_pollset *set);

/* Whether poll(2) finds `fd` readable in that time. */
bool is_readable(int fd, int64_t timeout_ns);

/* The set's nested descriptor; skips if the layer has none. */
int nested_fd_of(struct fabosd_pollset *set);

/* A thread that makes one wait, for one event. */
struct sleeper {
    struct fabosd_pollset *set;
    pthread_t thread;
    atomic_bool done;
    int result;
    struct fabosd_event event;
};

/* Returns once the thread is inside its wait. Nothing may be ready yet. */
void sleeper_start(struct sleeper *sleeper, struct fabosd_pollset *set);

/* Joins it and returns the result of its wait. */
int sleeper_finish(struct sleeper *sleeper);

#endif
