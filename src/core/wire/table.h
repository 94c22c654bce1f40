/* Finds wires by handle, by key and by time, and never scans. Only adding can fail. */
#ifndef FABOSD_CORE_WIRE_TABLE_H
#define FABOSD_CORE_WIRE_TABLE_H

#include "core/base/clock.h"
#include "core/base/util.h"

struct fabosd__wire_key {
    struct fabosd_wire_address peer; /* zero past its size */
    uint64_t tag;
    uint64_t ended; /* 0, or the nonce of a wire that has made way for its successor */
};

/* The table's part of a wire. Others only read it. */
struct fabosd__wire_entry {
    struct fabosd__wire_key key;
    struct fabosd__wire_entry *next; /* in its bucket */
    uint64_t handle;
    uint32_t hash;
    uint32_t position; /* of its timer */
};

struct fabosd__wire_slot {
    struct fabosd__wire_entry *entry;  /* or NULL */
    struct fabosd__wire_entry *bucket; /* the chain of the keys that hash to this index */
    uint32_t generation;
    uint32_t next_free;
};

struct fabosd__wire_timer {
    int64_t due;
    struct fabosd__wire_entry *entry;
};

/* All zero but for the secret, it is empty. */
struct fabosd__wire_table {
    uint64_t secret[2];
    struct fabosd__wire_slot *slots;
    struct fabosd__wire_timer *timers; /* a binary heap with one for each entry */
    uint32_t count;
    uint32_t capacity; /* of both arrays: 0 or a power of two */
    uint32_t first_free;
};

/* The entry's key is not in the table, and its timer is due FABOSD__NEVER. Errors: -ENOMEM. */
int fabosd__wire_table_add(struct fabosd__wire_table *table, struct fabosd__wire_entry *entry,
                           const struct fabosd__wire_key *key);
void fabosd__wire_table_remove(struct fabosd__wire_table *table, struct fabosd__wire_entry *entry);

/* Frees the table's own memory, and no entry. */
void fabosd__wire_table_free(struct fabosd__wire_table *table);

/* Sets `key.ended`, which frees the former key. */
void fabosd__wire_table_retire(struct fabosd__wire_table *table, struct fabosd__wire_entry *entry,
                               uint64_t nonce);
void fabosd__wire_table_schedule(struct fabosd__wire_table *table, struct fabosd__wire_entry *entry,
                                 int64_t due);

/* Each returns an entry or NULL. */
void *fabosd__wire_table_find(const struct fabosd__wire_table *table,
                              const struct fabosd__wire_key *key);
void *fabosd__wire_table_get(const struct fabosd__wire_table *table, uint64_t handle);

/* The entry whose timer is due first, or NULL. */
static inline void *fabosd__wire_table_first(const struct fabosd__wire_table *table)
{
    return table->count > 0 ? table->timers[0].entry : NULL;
}

static inline int64_t fabosd__wire_table_next_due(const struct fabosd__wire_table *table)
{
    return table->count > 0 ? table->timers[0].due : FABOSD__NEVER;
}

#endif
