/* A wireup on a real socket, with a pollset of its own, that accepts everyone and counts events. */
#ifndef TEST_WIRE_UDP_END_H
#define TEST_WIRE_UDP_END_H

#include "support/test.h"

struct end {
    struct fabosd_wireup_opts opts; /* by default with a timeout that no slow machine reaches */
    struct fabosd_pollset *set;
    struct fabosd_wireup *wireup;
    struct fabosd_wire_address address;
    int seen[FABOSD_WIRE_PEER_RESTARTED + 1];
    size_t size; /* of the last fabric address, which an accept sends back */
};

struct fabosd_wire_address address_of(const char *octets);

/* Skips if the machine lacks `local`. */
void end_open(struct end *end, const char *local /* octets, or NULL */);
void end_close(struct end *end);
struct fabosd_wireup_stats end_stats(const struct end *end);

/* Makes progress on both until `*count` has reached `goal`. */
void pump(struct end *a, struct end *b, const int *count, int goal);

#endif
