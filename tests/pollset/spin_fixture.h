/* What the tests of the doorbell share. */
#ifndef TEST_POLLSET_SPIN_FIXTURE_H
#define TEST_POLLSET_SPIN_FIXTURE_H

#include "pollset/fixture.h"

/* A set with one idle socket. */
struct watched {
    struct fabosd_pollset *set;
    struct pair pair;
};

struct watched open_watched(void);

/* Checks that the very next wait reports a byte, and so does the one after. */
void expect_byte_at_once(const struct watched *watched);

/* The same, once the set relies on its doorbell, and that it still spins afterwards. */
void expect_ring(const struct watched *watched);

/* Has a new thread wait on the set, and leave the doorbell armed. */
void take_over_and_exit(struct watched *watched);

/* The number of AIO rings that the process has mapped. */
int count_rings(void);

#endif
