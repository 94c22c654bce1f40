#include "core/memmon/cache_table.h"
#include "core/base/util.h"
#include "core/memmon/memmon.h"

/* The monitor does not tell watches of the same range apart, and this one may have ended already.
 * Then an equal entry loses its watch instead, and is dropped by the report that is on its way. */
void fabosd__cache_drop(struct fabosd__cache_table *table, struct fabosd__entry *entry)
{
    fabosd__ranges_remove(&table->tree, &entry->range);
    table->stats.bytes -= entry->region.size;
    (void)fabosd_memmon_unwatch(table->monitor, entry->region.addr, entry->region.size);
    /* From here on its last user may recycle it at any moment. */
    if (atomic_fetch_and(&entry->state, ~(uint32_t)(FABOSD__ENTRY_CACHED | FABOSD__ENTRY_PINNING)) <
        FABOSD__ENTRY_USER) {
        entry->range.next = table->dead;
        table->dead = &entry->range;
    }
}

size_t fabosd__cache_drop_all(struct fabosd__cache_table *table)
{
    const size_t count = table->tree.count;
    while (table->tree.root != NULL)
        fabosd__cache_drop(table, fabosd__entry_of(table->tree.root));
    return count;
}

static void take_report(void *arg, void *addr, size_t size)
{
    struct fabosd__cache_table *table = arg;
    const uintptr_t start = (uintptr_t)addr;
    if (size == SIZE_MAX)
        table->stats.invalidations += fabosd__cache_drop_all(table);
    for (struct fabosd__range *range;
         (range = fabosd__ranges_equal(&table->tree, start, start + size)) != NULL;) {
        fabosd__cache_drop(table, fabosd__entry_of(range));
        table->stats.invalidations++;
    }
}

bool fabosd__cache_drain(struct fabosd__cache_table *table, const void *addr, size_t size)
{
    if (table->monitor == NULL)
        return false;
    const int rc = fabosd_memmon_drain_range(table->monitor, addr, size, take_report, table);
    if (rc < 0 && rc != -EAGAIN)
        table->stats.backend = FABOSD_MEMMON_AUTO;
    return rc >= 0;
}

struct fabosd__entry *fabosd__cache_find(struct fabosd__cache_table *table,
                                         const struct fabosd_region *wanted)
{
    const uintptr_t start = (uintptr_t)wanted->addr;
    for (struct fabosd__range *range = fabosd__ranges_overlap(&table->tree, start, start + 1);
         range != NULL; range = fabosd__ranges_next(range, start, start + 1)) {
        struct fabosd__entry *entry = fabosd__entry_of(range);
        if (fabosd__entry_serves(entry, wanted) && fabosd__entry_hold(entry))
            return entry;
    }
    return NULL;
}

/* The clock algorithm: an entry that has been used gets another lap. A third lap takes any idle
 * one, because hits on other threads can keep marking them all. */
bool fabosd__cache_evict(struct fabosd__cache_table *table)
{
    for (size_t step = 0; step < 3 * table->pool_used; step++) {
        table->hand = table->hand + 1 < table->pool_used ? table->hand + 1 : 0;
        struct fabosd__entry *entry = &table->pool[table->hand];
        uint32_t state = entry->state;
        if ((state & ~(uint32_t)FABOSD__ENTRY_USED) != FABOSD__ENTRY_CACHED)
            continue;
        if ((state & FABOSD__ENTRY_USED) && step < 2 * table->pool_used) {
            (void)atomic_compare_exchange_strong(&entry->state, &state, FABOSD__ENTRY_CACHED);
        } else if (atomic_compare_exchange_strong(&entry->state, &state, 0)) {
            fabosd__cache_drop(table, entry);
            table->stats.evictions++;
            return true;
        }
    }
    return false;
}

void fabosd__cache_recycle(struct fabosd__cache_table *table, struct fabosd__entry *entry)
{
    struct fabosd__range *first = table->unused;
    do {
        entry->range.next = first;
    } while (!atomic_compare_exchange_weak(&table->unused, &first, &entry->range));
}

/* Only the holder of the lock takes from the list, so its first entry cannot leave and return. */
static struct fabosd__entry *take_unused(struct fabosd__cache_table *table)
{
    struct fabosd__range *first = table->unused;
    while (first != NULL && !atomic_compare_exchange_weak(&table->unused, &first, first->next))
        continue;
    if (first != NULL)
        return fabosd__entry_of(first);
    return table->pool_used < table->pool_size ? &table->pool[table->pool_used++] : NULL;
}

static bool make_room(struct fabosd__cache_table *table, size_t size)
{
    while (table->tree.count == table->max_entries ||
           size > table->max_bytes - table->stats.bytes) {
        if (!fabosd__cache_evict(table))
            return false;
    }
    return true;
}

/* The watch comes first, so that a range which cannot be cached evicts nothing. */
int fabosd__cache_add(struct fabosd__entry **out, struct fabosd__cache_table *table,
                      const struct fabosd_region *wanted)
{
    uint32_t lanes = 0;
    const int rc =
        wanted->size > table->max_bytes
            ? -ENOSPC
            : fabosd__memmon_watch_in_lanes(table->monitor, wanted->addr, wanted->size, &lanes);
    if (rc != 0)
        return rc;
    struct fabosd__entry *entry = make_room(table, wanted->size) ? take_unused(table) : NULL;
    if (entry == NULL) {
        (void)fabosd_memmon_unwatch(table->monitor, wanted->addr, wanted->size);
        return -ENOSPC;
    }
    __atomic_store_n(&entry->region.addr, wanted->addr, __ATOMIC_RELAXED);
    __atomic_store_n(&entry->region.size, wanted->size, __ATOMIC_RELAXED);
    __atomic_store_n(&entry->region.access, wanted->access, __ATOMIC_RELAXED);
    entry->lanes = lanes;
    entry->range.start = (uintptr_t)wanted->addr;
    entry->range.end = entry->range.start + wanted->size;
    atomic_store_explicit(&entry->state, FABOSD__ENTRY_PINNING | FABOSD__ENTRY_USER,
                          memory_order_relaxed);
    fabosd__ranges_add(&table->tree, &entry->range);
    table->stats.bytes += wanted->size;
    *out = entry;
    return 0;
}
