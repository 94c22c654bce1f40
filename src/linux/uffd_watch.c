/* Registering whole mappings. Exact ranges would split them, which uses up the process's share of
 * mappings and makes mremap() fail. A mapping stays registered until it goes or the reader stops,
 * so ending one watch can never blind another. */
#include "linux/uffd_watch.h"
#include "core/base/ranges.h"
#include "linux/mappings.h"
#include "linux/uffd_reader.h"

#include <stdlib.h>

enum {
    TRIES = 8,
    DEFAULT_MAP_LIMIT = 65530
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    struct fabosd__ranges known; /* anonymous mappings that are registered, to save looking */
    uint64_t cursor;             /* of the releases that `known` reflects */
    int64_t until_census;        /* in new mappings */
    bool crowded;
} state;

static void forget_range(void *arg, uintptr_t start, uintptr_t end)
{
    struct fabosd__range *gone = NULL;
    (void)arg;
    fabosd__ranges_take(&state.known, start, end, &gone);
    fabosd__ranges_free(gone);
}

static void remember(const struct fabosd__mapping *mapping)
{
    forget_range(NULL, mapping->start, mapping->end);
    struct fabosd__range *range = malloc(sizeof *range);
    if (range != NULL) {
        *range = (struct fabosd__range){.start = mapping->start, .end = mapping->end};
        fabosd__ranges_add(&state.known, range);
    }
}

/* Returns how far from `start` the pages are registered already. The kernel has the last word, so
 * a release that went unseen cannot leave a later watch blind. */
static uintptr_t skip_known(uintptr_t start, uintptr_t end)
{
    uintptr_t at = start;
    for (const struct fabosd__range *known;
         at < end && (known = fabosd__ranges_overlap(&state.known, at, at + 1)) != NULL;)
        at = known->end < end ? known->end : end;
    return at > start && fabosd__uffd_register(start, at) == 0 ? at : start;
}

/* A registered mapping no longer merges with new neighbours, so watching could still drive the
 * process to the kernel's limit. Counting is slow, and so is done now and then. */
static int check_room(void)
{
    if (state.until_census-- <= 0) {
        int64_t limit = DEFAULT_MAP_LIMIT;
        (void)fabosd_file_read_int(&limit, "/proc/sys/vm", "max_map_count");
        const int count = fabosd__mappings_count();
        if (count < 0)
            return count;
        state.crowded = count > limit / 4 * 3;
        state.until_census = limit / 64;
    }
    return state.crowded ? -ENOSPC : 0;
}

static int register_mapping(const struct fabosd__mapping *mapping, uint32_t flags)
{
    /* The kernel may accept a SysV segment, but sends no event for shmdt(). */
    if (mapping->kind == FABOSD__MAPPING_SYSV ||
        (mapping->kind == FABOSD__MAPPING_OBJECT && !(flags & FABOSD_MEMMON_SHARED)))
        return -ENOTSUP;
    const int rc = fabosd__uffd_register(mapping->start, mapping->end);
    /* An allocator grows into its reserve page by page. Unless that is registered too, each step
     * makes a mapping of its own. */
    if (rc == 0 && mapping->reserve_end != 0)
        (void)fabosd__uffd_register(mapping->end, mapping->reserve_end);
    return rc == -EINVAL || rc == -EPERM ? -ENOTSUP : rc;
}

/* Registers the mapping at `*at`, and moves past it. The rest of the mapping may belong to other
 * threads, which can change it at any time. So only a second look tells what was registered, or
 * whether a refusal was for what they have put there. */
static int register_at(uintptr_t *at, int maps, uint32_t flags)
{
    struct fabosd__mapping mapping;
    int rc = fabosd__mapping_at(&mapping, maps, *at);
    if (rc != 0)
        return rc;
    for (int tries = 0; tries < TRIES; tries++) {
        const struct fabosd__mapping tried = mapping;
        rc = register_mapping(&tried, flags);
        const int look_rc = fabosd__mapping_at(&mapping, maps, *at);
        if (look_rc != 0)
            return look_rc;
        if (rc == 0 || (mapping.start == tried.start && mapping.end == tried.end))
            break;
    }
    if (rc != 0)
        return rc;
    if (mapping.kind == FABOSD__MAPPING_ANONYMOUS)
        remember(&mapping);
    *at = mapping.end;
    return 0;
}

static int register_new(uintptr_t at, uintptr_t end, uint32_t flags)
{
    const int maps = fabosd__mappings_open();
    int rc = maps < 0 ? maps : 0;
    while (rc == 0 && at < end) {
        rc = check_room();
        if (rc == 0)
            rc = register_at(&at, maps, flags);
    }
    if (maps >= 0)
        (void)close(maps);
    return rc;
}

int fabosd__uffd_watch(uintptr_t start, uintptr_t end, uint32_t flags)
{
    const uintptr_t page_mask = fabosd_page_size() - 1;
    if (end > UINTPTR_MAX - page_mask)
        return -EFAULT;
    start &= ~page_mask;
    end = (end + page_mask) & ~page_mask;

    (void)pthread_mutex_lock(&lock);
    /* While a release is in flight, a known mapping may have been replaced. */
    int rc = fabosd__uffd_settle();
    fabosd__uffd_collect(&state.cursor, true, forget_range, NULL);
    if (rc == 0)
        start = skip_known(start, end);
    if (rc != -EBADF)
        rc = start < end ? register_new(start, end, flags) : 0;
    (void)pthread_mutex_unlock(&lock);
    return rc;
}

void fabosd__uffd_forget(void)
{
    forget_range(NULL, 0, UINTPTR_MAX);
    state.cursor = fabosd__uffd_generation / 2;
    state.until_census = 0;
}

void fabosd__uffd_watch_forked(void)
{
    /* A watch that the fork interrupted may have been halfway through the table. */
    if (pthread_mutex_trylock(&lock) == 0) {
        (void)pthread_mutex_unlock(&lock);
    } else {
        (void)pthread_mutex_init(&lock, NULL);
        state.known = (struct fabosd__ranges){0};
    }
}
