/* A table of address ranges that may overlap or repeat. The caller owns the entries and does the
 * locking. No call allocates, and each takes logarithmic time. */
#ifndef FABOSD_CORE_BASE_RANGES_H
#define FABOSD_CORE_BASE_RANGES_H

#include <stddef.h>
#include <stdint.h>

struct fabosd__range {
    uintptr_t start, end; /* start < end */
    uintptr_t reach;      /* the highest end in this subtree */
    struct fabosd__range *child[2];
    union {
        struct fabosd__range *parent;
        struct fabosd__range *next; /* in a list, once out of the table */
    };
};

/* All zero is empty. */
struct fabosd__ranges {
    struct fabosd__range *root;
    size_t count;
};

void fabosd__ranges_add(struct fabosd__ranges *table, struct fabosd__range *range);
void fabosd__ranges_remove(struct fabosd__ranges *table, struct fabosd__range *range);

/* An entry with exactly these bounds, or NULL. */
struct fabosd__range *fabosd__ranges_equal(const struct fabosd__ranges *table, uintptr_t start,
                                           uintptr_t end);

/* An entry that shares a byte with this range, or NULL. */
struct fabosd__range *fabosd__ranges_overlap(const struct fabosd__ranges *table, uintptr_t start,
                                             uintptr_t end);

/* From that entry on, gives each other such entry once, and then NULL. The table must not change
 * in between. */
struct fabosd__range *fabosd__ranges_next(const struct fabosd__range *range, uintptr_t start,
                                          uintptr_t end);

/* Moves every such entry to the front of a list. */
void fabosd__ranges_take(struct fabosd__ranges *table, uintptr_t start, uintptr_t end,
                         struct fabosd__range **list);

/* Frees a list of entries that came from malloc(). */
void fabosd__ranges_free(struct fabosd__range *list);

#endif
