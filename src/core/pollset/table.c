#include "core/pollset/table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static size_t grown(size_t old, size_t needed)
{
    const size_t geometric = old + old / 8 + 16; /* slowly, to hold little spare room */
    return needed > geometric ? needed : geometric;
}

/* Both arrays grow by a copy. Unlike with realloc(), a child forked meanwhile never holds a freed
 * one. */
static int grow_slots(struct fabosd__poll_table *table, size_t count)
{
    struct fabosd__poll_slot *old = table->slots;
    struct fabosd__poll_slot *slots = calloc(count, sizeof *slots + sizeof *table->extras);
    if (slots == NULL)
        return -ENOMEM;
    struct fabosd__poll_extra *extras = (void *)(slots + count);
    if (old != NULL) {
        memcpy(slots, old, table->slot_count * sizeof *slots);
        memcpy(extras, table->extras, table->slot_count * sizeof *extras);
    }
    table->slots = slots;
    table->extras = extras;
    table->slot_count = count;
    free(old);
    return 0;
}

static int grow_active(struct fabosd__poll_table *table, size_t capacity)
{
    int *old = table->active;
    int *active = calloc(capacity, sizeof *active);
    if (active == NULL)
        return -ENOMEM;
    if (old != NULL)
        memcpy(active, old, table->active_count * sizeof *active);
    table->active = active;
    table->active_capacity = capacity;
    free(old);
    return 0;
}

int fabosd__poll_reserve(struct fabosd__poll_table *table, int fd)
{
    const size_t needed = (size_t)fd + 1;
    if (needed > table->slot_count && grow_slots(table, grown(table->slot_count, needed)) != 0)
        return -ENOMEM;
    if (table->slots[fd].events == 0 && table->active_count == table->active_capacity)
        return grow_active(table, grown(table->active_count, table->active_count + 1));
    return 0;
}

void fabosd__poll_record(struct fabosd__poll_table *table, int fd, uint32_t events)
{
    struct fabosd__poll_slot *slot = &table->slots[fd];
    struct fabosd__poll_extra *extra = &table->extras[fd];
    if (slot->events == 0) {
        extra->active_index = (uint32_t)table->active_count;
        table->active[table->active_count++] = fd;
    } else if (events == 0) {
        const int last = table->active[--table->active_count];
        table->active[extra->active_index] = last;
        table->extras[last].active_index = extra->active_index;
        slot->tag++;
        extra->poller_data = 0;
    }
    slot->events = (uint8_t)events;
    table->change_index++;
}

void fabosd__poll_free(struct fabosd__poll_table *table)
{
    free(table->slots);
    free(table->active);
}
