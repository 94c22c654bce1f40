/* Which memory someone watches: a bit for each 4 KiB, in leaves that are never freed. A release
 * that meets a mark clears it and enters the ring, so memory is reported once for each watch.
 * Nothing here locks, and only marking allocates or changes errno. */
#ifndef FABOSD_HOOKS_MARKS_H
#define FABOSD_HOOKS_MARKS_H

#include "hooks/shared.h"

#include <limits.h>
#include <stdbool.h>

#pragma GCC visibility push(hidden)

enum {
    WORD_BITS = sizeof(uintptr_t) * CHAR_BIT,
    ADDRESS_BITS = WORD_BITS < 48 ? WORD_BITS : 48,
    GRAIN = 4096,                  /* bytes for a bit */
    WORD_SPAN = GRAIN * WORD_BITS, /* for a word */
    LEAF_SHIFT = 30,
    LEAF_SPAN = 1 << LEAF_SHIFT, /* for a leaf */
    LEAF_COUNT = 1 << (ADDRESS_BITS - LEAF_SHIFT)
};

struct leaf {
    _Atomic uintptr_t words[LEAF_SPAN / WORD_SPAN];
};

extern struct leaf *_Atomic leaves[LEAF_COUNT];
extern struct fabosd__hooks shared;

/* Announces that a range is about to be released. It may be empty, and may overflow. */
void release(const void *addr, size_t size);

/* A quick test that lets most small blocks do without release(). */
static inline bool surely_unmarked(const void *addr, size_t size)
{
    const uintptr_t first = (uintptr_t)addr;
    if (size > GRAIN - first % GRAIN)
        return false;
    const struct leaf *leaf = leaves[first / LEAF_SPAN % LEAF_COUNT];
    return leaf == NULL ||
           (leaf->words[first % LEAF_SPAN / WORD_SPAN] >> first / GRAIN % WORD_BITS & 1) == 0;
}

#pragma GCC visibility pop

#endif
