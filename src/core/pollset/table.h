/* The growable table of a pollset's registrations. The caller holds the set's lock. */
#ifndef FABOSD_CORE_POLL_TABLE_H
#define FABOSD_CORE_POLL_TABLE_H

#include "core/pollset/sys.h"

/* The slot of a registered descriptor, or NULL. */
static inline struct fabosd__poll_slot *fabosd__poll_find(const struct fabosd__poll_table *table,
                                                          int fd)
{
    return (size_t)fd < table->slot_count && table->slots[fd].registered ? &table->slots[fd] : NULL;
}

/* Makes room for `fd` to be registered and to ask for events. */
int fabosd__poll_reserve(struct fabosd__poll_table *table, int fd);

/* Records new events for `fd`, which has room. */
void fabosd__poll_record(struct fabosd__poll_table *table, int fd, uint32_t events);

void fabosd__poll_free(struct fabosd__poll_table *table);

#endif
