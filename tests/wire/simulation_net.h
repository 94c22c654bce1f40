/* A seeded network of a few wireups on a virtual clock. */
#ifndef TEST_WIRE_SIMULATION_NET_H
#define TEST_WIRE_SIMULATION_NET_H

#include "support/test.h"

enum {
    HOSTS = 3
};

struct host {
    struct fabosd_wireup *wireup; /* NULL while it is down */
    int64_t timeout;
    int life; /* rises at each crash */
    bool muted;
};

struct net {
    uint64_t random;
    int64_t now;
    struct host hosts[HOSTS];
    uint32_t loss, duplication, replay; /* percent; a replay repeats any datagram ever sent */
    uint32_t delay_ms;                  /* the most */
    bool cut[HOSTS][HOSTS];             /* from, to */
};

extern struct net net;

uint32_t net_random(uint32_t bound);
bool net_chance(uint32_t percent);

/* Starts afresh, with all hosts down and a perfect network. */
void net_reset(uint64_t seed);

/* A host's address is one byte, its index. `opts` gets its timeout, and it as the argument. */
void net_boot(struct host *host, struct fabosd_wireup_opts opts);

/* Closes the wireup, and loses what that sends. */
void net_crash(struct host *host);

void net_run(int64_t duration);

/* Sends every datagram of the past once more. */
void net_replay_all(void);

/* Blocks that were allocated and not freed. */
long net_allocations(void);

#endif
