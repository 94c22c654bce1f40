#include "core/wire/table.h"
#include "core/base/clock.h"
#include "core/wire/siphash.h"

#include <stdlib.h>
#include <string.h>

#define CAPACITY_MAX (1U << 26) /* keeps the arrays' sizes within 32 bits */

_Static_assert(sizeof(struct fabosd__wire_key) == 48, "a key is whole words with no padding");

/* ---- By key ---- */

static uint32_t hash_of(const struct fabosd__wire_table *table, const struct fabosd__wire_key *key)
{
    uint64_t words[sizeof *key / sizeof(uint64_t)];
    memcpy(words, key, sizeof words);
    return (uint32_t)fabosd__siphash(table->secret, words, FABOSD__COUNT(words));
}

static struct fabosd__wire_entry **bucket_of(const struct fabosd__wire_table *table, uint32_t hash)
{
    return &table->slots[hash & (table->capacity - 1)].bucket;
}

static void chain(struct fabosd__wire_table *table, struct fabosd__wire_entry *entry)
{
    struct fabosd__wire_entry **bucket = bucket_of(table, entry->hash);
    entry->next = *bucket;
    *bucket = entry;
}

static void unchain(struct fabosd__wire_table *table, const struct fabosd__wire_entry *entry)
{
    struct fabosd__wire_entry **link = bucket_of(table, entry->hash);
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
}

void *fabosd__wire_table_find(const struct fabosd__wire_table *table,
                              const struct fabosd__wire_key *key)
{
    if (table->count == 0)
        return NULL;
    const uint32_t hash = hash_of(table, key);
    struct fabosd__wire_entry *entry = *bucket_of(table, hash);
    while (entry != NULL && (entry->hash != hash || memcmp(&entry->key, key, sizeof *key) != 0))
        entry = entry->next;
    return entry;
}

void fabosd__wire_table_retire(struct fabosd__wire_table *table, struct fabosd__wire_entry *entry,
                               uint64_t nonce)
{
    unchain(table, entry);
    entry->key.ended = nonce;
    entry->hash = hash_of(table, &entry->key);
    chain(table, entry);
}

/* ---- By time ---- */

static void place(struct fabosd__wire_table *table, uint32_t at, struct fabosd__wire_timer timer)
{
    table->timers[at] = timer;
    timer.entry->position = at;
}

/* Fills the hole at `at` with `timer`, moving it up or down to where it belongs. */
static void sift(struct fabosd__wire_table *table, uint32_t at, struct fabosd__wire_timer timer)
{
    const struct fabosd__wire_timer *timers = table->timers;
    for (; at > 0 && timers[(at - 1) / 2].due > timer.due; at = (at - 1) / 2)
        place(table, at, timers[(at - 1) / 2]);
    for (uint32_t child = 2 * at + 1; child < table->count; child = 2 * at + 1) {
        if (child + 1 < table->count && timers[child + 1].due < timers[child].due)
            child++;
        if (timers[child].due >= timer.due)
            break;
        place(table, at, timers[child]);
        at = child;
    }
    place(table, at, timer);
}

void fabosd__wire_table_schedule(struct fabosd__wire_table *table, struct fabosd__wire_entry *entry,
                                 int64_t due)
{
    sift(table, entry->position, (struct fabosd__wire_timer){due, entry});
}

/* ---- By handle: the slot's generation, then its index ---- */

void *fabosd__wire_table_get(const struct fabosd__wire_table *table, uint64_t handle)
{
    const uint32_t index = (uint32_t)handle;
    struct fabosd__wire_entry *entry = index < table->capacity ? table->slots[index].entry : NULL;
    return entry != NULL && entry->handle == handle ? entry : NULL;
}

/* Doubles a table that is full, so one whose free list ends at the old capacity. */
static int grow(struct fabosd__wire_table *table)
{
    const uint32_t capacity = table->capacity > 0 ? 2 * table->capacity : 8;
    if (capacity > CAPACITY_MAX)
        return -ENOMEM;
    struct fabosd__wire_timer *timers = realloc(table->timers, capacity * sizeof *timers);
    if (timers == NULL)
        return -ENOMEM;
    table->timers = timers;
    struct fabosd__wire_slot *slots = realloc(table->slots, capacity * sizeof *slots);
    if (slots == NULL)
        return -ENOMEM;
    table->slots = slots;

    for (uint32_t i = 0; i < capacity; i++) {
        if (i < table->capacity)
            slots[i].bucket = NULL;
        else
            slots[i] = (struct fabosd__wire_slot){.next_free = i + 1};
    }
    table->capacity = capacity;
    for (uint32_t i = 0; i < table->count; i++)
        chain(table, timers[i].entry);
    return 0;
}

int fabosd__wire_table_add(struct fabosd__wire_table *table, struct fabosd__wire_entry *entry,
                           const struct fabosd__wire_key *key)
{
    if (table->first_free == table->capacity && grow(table) != 0)
        return -ENOMEM;
    struct fabosd__wire_slot *slot = &table->slots[table->first_free];
    slot->entry = entry;
    entry->handle = (uint64_t)++slot->generation << 32 | table->first_free;
    table->first_free = slot->next_free;

    entry->key = *key;
    entry->hash = hash_of(table, key);
    chain(table, entry);
    place(table, table->count++, (struct fabosd__wire_timer){FABOSD__NEVER, entry});
    return 0;
}

void fabosd__wire_table_remove(struct fabosd__wire_table *table, struct fabosd__wire_entry *entry)
{
    unchain(table, entry);
    if (entry->position != --table->count)
        sift(table, entry->position, table->timers[table->count]);

    struct fabosd__wire_slot *slot = &table->slots[(uint32_t)entry->handle];
    slot->entry = NULL;
    /* A slot that has run out of generations is never used again, and so neither is a handle. */
    if (slot->generation < UINT32_MAX) {
        slot->next_free = table->first_free;
        table->first_free = (uint32_t)entry->handle;
    }
}

void fabosd__wire_table_free(struct fabosd__wire_table *table)
{
    free(table->slots);
    free(table->timers);
}
