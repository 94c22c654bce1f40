/* Wireups on a virtual clock, whose datagrams the test carries by hand. Each has a lock bundle that
 * checks its use, and sends its one-letter name as its fabric address. */
#ifndef TEST_WIRE_NODE_H
#define TEST_WIRE_NODE_H

#include "support/test.h"

#define TIMEOUT FABOSD_MSEC(4000)

/* Places in a datagram, and its types. */
enum {
    VERSION_AT = 4,
    NEWEST_AT = 5,
    TYPE_AT = 6,
    REASON_AT = 7,
    TAG_AT = 8,
    SENDER_AT = 24,
    RECEIVER_AT = 32,
    SIZE_AT = 48,
    EXTENSIONS_AT = 50,
    HEADER_SIZE = 52
};
enum type {
    HELLO = 1,
    CHALLENGE,
    REQUEST,
    ACCEPT,
    PING,
    PONG,
    STOP,
    GONE
};

struct datagram {
    char from;
    size_t size;
    uint8_t bytes[FABOSD_WIRE_DATAGRAM_MAX + 8];
};

struct node {
    char name;
    struct fabosd_wireup_opts opts; /* callbacks and lock are filled in */
    bool rejects;
    void (*hook)(struct node *node, const struct fabosd_wire_event *event); /* runs first */

    struct fabosd_wireup *wireup;
    uint64_t wire; /* of the last connect or accept */
    struct datagram outbox[16];
    size_t outbox_count;
    char log[256];
    bool locked;
    int assertions;
    int wakes;
};

extern int64_t virtual_now;

/* Seeds count up from 1 in each test. */
void node_open(struct node *node);

/* Closes it with nothing sent or logged. */
void node_crash(struct node *node);

int node_connect(struct node *node, const struct node *peer);
struct fabosd_wireup_stats node_stats(const struct node *node);

/* Makes progress, and returns the callbacks since the last call, as "requested:a established:a". */
const char *events_of(struct node *node);

/* Makes progress, and takes the oldest datagram, which must have this type. */
struct datagram take(struct node *node, enum type type);

/* Returns what fabosd_wireup_receive() does. */
int give(struct node *node, struct datagram datagram);

/* Takes a datagram and gives it to a node, which must use it. Returns it. */
struct datagram carry(struct node *from, struct node *to, enum type type);

/* Lets time pass with a perfect network. With a NULL `b`, all that `a` sends is lost. */
void run(struct node *a, struct node *b, int64_t duration);

/* Opens nodes 'a' and 'b'; then also connects `a` to `b` and clears their logs. */
void open_pair(struct node *a, struct node *b);
void establish(struct node *a, struct node *b);
void crash_pair(struct node *a, struct node *b);

#endif
