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
    struct fabosd__poll_slot *slots = calloc(count, sizeof *slots + sizeof *table->notes);
    if (slots == NULL)
        return -ENOMEM;
    struct fabosd__poll_note *notes = (void *)(slots + count);
    if (old != NULL) {
        memcpy(slots, old, table->slot_count * sizeof *slots);
        memcpy(notes, table->notes, table->slot_count * sizeof *notes);
    }
    table->slots = slots;
    table->notes = notes;
    table->slot_count = count;
    free(old);
    return 0;
}

static int grow_armed(struct fabosd__poll_table *table, size_t capacity)
{
    int *old = table->armed;
    int *armed = calloc(capacity, sizeof *armed);
    if (armed == NULL)
        return -ENOMEM;
    if (old != NULL)
        memcpy(armed, old, table->armed_count * sizeof *armed);
    table->armed = armed;
    table->armed_capacity = capacity;
    free(old);
    return 0;
}

int fabosd__poll_reserve(struct fabosd__poll_table *table, int fd)
{
    const size_t needed = (size_t)fd + 1;
    if (needed > table->slot_count && grow_slots(table, grown(table->slot_count, needed)) != 0)
        return -ENOMEM;
    if (table->slots[fd].events == 0 && table->armed_count == table->armed_capacity)
        return grow_armed(table, grown(table->armed_count, table->armed_count + 1));
    return 0;
}

void fabosd__poll_record(struct fabosd__poll_table *table, int fd, uint32_t events)
{
    struct fabosd__poll_slot *slot = &table->slots[fd];
    struct fabosd__poll_note *note = &table->notes[fd];
    if (slot->events == 0) {
        note->position = (uint32_t)table->armed_count;
        table->armed[table->armed_count++] = fd;
    } else if (events == 0) {
        const int last = table->armed[--table->armed_count];
        table->armed[note->position] = last;
        table->notes[last].position = note->position;
        slot->tag++;
        note->aux = 0;
    }
    slot->events = (uint8_t)events;
    table->change_index++;
}

void fabosd__poll_free(struct fabosd__poll_table *table)
{
    free(table->slots);
    free(table->armed);
}
