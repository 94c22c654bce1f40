/* What two processes share: a ring of slots with one writer and one reader. */
#ifndef RING_H
#define RING_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>

enum {
    CACHE_LINE = 64,
    RING_SLOTS = 32, /* a power of two, so that positions may wrap */
    SLOT_BYTES = 8192
};

#define SLOT_OFFER 0x80000000U /* the bytes are not in the slot: see the ring's offer */

/* A message takes as many consecutive slots as it needs, and at least one. The reader polls
 * `sequence`, so the line that announces a message also brings its first bytes. */
struct slot {
    alignas(CACHE_LINE) _Atomic uint32_t sequence; /* the slot's position plus 1, once it is full */
    uint32_t length; /* of the whole message, perhaps with SLOT_OFFER */
    char bytes[SLOT_BYTES];
};

enum offer_state {
    OFFER_OPEN,
    OFFER_HELP_WANTED, /* the reader has set `target` and `size` */
    OFFER_HELPING,
    OFFER_HELPED,
    OFFER_COPIED, /* this and the next are the reader's last word */
    OFFER_REFUSED
};

/* A long message, for direct.c. A writer makes one offer at a time. */
struct offer {
    _Atomic uint32_t state;
    _Atomic uint32_t withdrawn;
    uint64_t source, target; /* addresses in the writer and in the reader */
    uint32_t size;
};

/* Processors fetch lines in pairs, so words with different writers stay two lines apart. */
struct ring {
    alignas(2 * CACHE_LINE) _Atomic uint32_t taken; /* how many slots the reader has emptied */
    alignas(2 * CACHE_LINE) _Atomic uint32_t reader_sleeps;
    _Atomic uint32_t writer_sleeps;
    alignas(2 * CACHE_LINE) struct offer offer;
    alignas(2 * CACHE_LINE) struct slot slots[RING_SLOTS];
};

#endif
