#include "core/poll_table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Returns a zero-extended copy with room for `needed` items, and the new capacity. Unlike with
 * realloc(), a child forked meanwhile never holds a freed array. */
static void *enlarged(const void *items, size_t item_size, size_t *capacity, size_t needed)
{
    const size_t old = *capacity;
    const size_t geometric = old + old / 8 + 16; /* slowly, to hold little spare room */
    *capacity = needed > geometric ? needed : geometric;
    void *copy = calloc(*capacity, item_size);
    if (copy != NULL && old > 0)
        memcpy(copy, items, old * item_size);
    return copy;
}

int fabosd__poll_reserve(struct fabosd__poll_table *table, int fd)
{
    if ((size_t)fd >= table->slot_count) {
        struct fabosd__poll_slot *old = table->slots;
        size_t count = table->slot_count;
        struct fabosd__poll_slot *slots = enlarged(old, sizeof *old, &count, (size_t)fd + 1);
        if (slots == NULL)
            return -ENOMEM;
        table->slots = slots;
        table->slot_count = count;
        free(old);
    }
    if (table->slots[fd].events == 0 && table->armed_count == table->armed_capacity) {
        int *old = table->armed;
        size_t capacity = table->armed_capacity;
        int *armed = enlarged(old, sizeof *old, &capacity, capacity + 1);
        if (armed == NULL)
            return -ENOMEM;
        table->armed = armed;
        table->armed_capacity = capacity;
        free(old);
    }
    return 0;
}

void fabosd__poll_record(struct fabosd__poll_table *table, int fd, uint32_t events)
{
    struct fabosd__poll_slot *slot = &table->slots[fd];
    if (slot->events == 0) {
        slot->position = (uint32_t)table->armed_count;
        table->armed[table->armed_count++] = fd;
    } else if (events == 0) {
        const int last = table->armed[--table->armed_count];
        table->armed[slot->position] = last;
        table->slots[last].position = slot->position;
        slot->tag++;
        slot->aux = 0;
    }
    slot->events = (uint8_t)events;
    table->change_index++;
}

void fabosd__poll_free(struct fabosd__poll_table *table)
{
    free(table->slots);
    free(table->armed);
}
