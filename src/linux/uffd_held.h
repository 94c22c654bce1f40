/* The record of which pages are registered, and giving them back when no watch needs them. The
 * record follows the events, so it can be behind the kernel. The caller does the locking. */
#ifndef FABOSD_LINUX_UFFD_HELD_H
#define FABOSD_LINUX_UFFD_HELD_H

#include "core/base/ranges.h"

#include <stdbool.h>

/* A stretch of registered pages. Pieces do not overlap. */
struct fabosd__piece {
    struct fabosd__range range;
    enum fabosd__piece_kind {
        FABOSD__PIECE_PAGES,  /* of memory that nothing remaps; each goes back on its own */
        FABOSD__PIECE_BLOCK,  /* a large block of malloc(), which goes back as a whole */
        FABOSD__PIECE_MAPPING /* goes back with all that the kernel has merged with it */
    } kind;
    uint8_t lane;
    bool anonymous; /* known to be private anonymous memory still */
};

/* Applies the events that have come since the last call. */
void fabosd__held_catch_up(void);

/* The lowest piece that overlaps a range, or NULL. It is valid until the record changes. */
const struct fabosd__piece *fabosd__held_first(uintptr_t start, uintptr_t end);

/* Records a piece that has just been registered, and takes over its memory from malloc(). */
void fabosd__held_add(struct fabosd__piece *piece);

/* Whether so many pieces split mappings that there must be no more of them. */
bool fabosd__held_is_full(void);

/* A lane for a new piece: one that has none, or else each in turn. */
unsigned fabosd__held_quiet_lane(void);

/* A claim is the pages of a watch. They stay registered until every claim on them has ended. */
void fabosd__held_claim(struct fabosd__range *claim);
void fabosd__held_end_claim(struct fabosd__range *claim);

/* Forgets every piece and claim. It frees the pieces only if the record is `intact`. */
void fabosd__held_forget(bool intact);

#endif
