/* Anonymous pages: the choice among reserved, transparent and small ones. */
#include "core/base/log.h"
#include "core/pages/map.h"
#include "core/pages/policy.h"
#include "core/pages/sys.h"

#include <sys/mman.h>
#include <unistd.h>

#define KNOWN_FLAGS (FABOSD_PAGES_POPULATE | FABOSD_PAGES_LOCK | FABOSD_PAGES_NO_FORK)

static bool is_valid(const struct fabosd_pages_opts *opts)
{
    return (unsigned)opts->huge <= FABOSD_HUGE_REQUIRE &&
           (opts->flags & ~(uint32_t)KNOWN_FLAGS) == 0 &&
           (opts->alignment == 0 || fabosd__is_power_of_two(opts->alignment)) &&
           (opts->huge_size == 0 ||
            (fabosd__is_power_of_two(opts->huge_size) && opts->huge >= FABOSD_HUGE_PREFER));
}

/* Returns 1 if the range is owed a lock, as fabosd__map() does. */
static int map_range(struct fabosd_pages *pages, const struct fabosd_pages_opts *opts)
{
    const size_t alignment =
        opts->alignment > pages->page_size ? opts->alignment : pages->page_size;
    if (pages->backing == FABOSD_BACKING_RESERVED)
        return fabosd__reserved_map(&pages->addr, pages->size, pages->page_size, alignment);
    return fabosd__map(&pages->addr, pages->size, alignment, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANON, -1);
}

/* Goes in steps, because other processes may be using up the same limit meanwhile. */
static int fill_range(const struct fabosd_pages *pages, bool lock)
{
    for (size_t done = 0, step = 0; done < pages->size; done += step) {
        char *start = (char *)pages->addr + done;
        const size_t granted = fabosd__memory_grant(pages->size - done, lock);
        if (granted == 0 || fabosd__round_up(&step, granted, pages->page_size) != 0)
            return -ENOMEM;
        int rc = lock ? fabosd__check(mlock(start, step)) : 0;
        /* Sanitizers turn mlock() into nothing, so it does not stand in for populating. */
        if (rc == 0)
            rc = fabosd__pages_populate(start, step);
        if (rc != 0)
            return rc;
    }
    return 0;
}

/* Advice comes first, because it only bears on pages that are not yet faulted in. */
static int prepare_range(struct fabosd_pages *pages, const struct fabosd_pages_opts *opts,
                         bool lock)
{
    const bool transparent = pages->backing == FABOSD_BACKING_TRANSPARENT;
    int rc = 0;
    if (opts->flags & FABOSD_PAGES_NO_FORK) {
        pages->only_in = getpid();
        rc = fabosd__pages_keep_from_children(pages->addr, pages->size);
    }
    if (rc == 0 && (transparent || opts->huge == FABOSD_HUGE_NEVER))
        rc = fabosd__transparent_advise(pages->addr, pages->size, transparent);
    if (rc == 0)
        rc = fabosd__place(opts->policy, pages->addr, pages->size, pages->backing);
    if (rc < 0)
        return rc;
    pages->placed = rc > 0;

    if (pages->backing == FABOSD_BACKING_RESERVED)
        return fabosd__reserved_populate(pages->addr, pages->size, pages->page_size);
    return lock || (opts->flags & FABOSD_PAGES_POPULATE) ? fill_range(pages, lock) : 0;
}

static int map_as(struct fabosd_pages *out, size_t size, const struct fabosd_pages_opts *opts,
                  enum fabosd_backing backing, size_t page_size)
{
    struct fabosd_pages pages = {.backing = backing, .page_size = page_size};
    int rc = fabosd__round_up(&pages.size, size, page_size);
    if (rc == 0)
        rc = map_range(&pages, opts);
    if (rc < 0)
        return rc;
    rc = prepare_range(&pages, opts, rc > 0 || (opts->flags & FABOSD_PAGES_LOCK));
    if (rc == 0)
        *out = pages;
    else
        (void)munmap(pages.addr, pages.size);
    return rc;
}

static int map_reserved(struct fabosd_pages *out, size_t size, const struct fabosd_pages_opts *opts)
{
    size_t page_size = opts->huge_size;
    int rc = fabosd__reserved_page_size(&page_size);
    if (rc == 0)
        rc = map_as(out, size, opts, FABOSD_BACKING_RESERVED, page_size);
    if (rc != 0)
        fabosd__log(FABOSD_LOG_INFO, rc, "no reserved huge pages for %zu bytes", size);
    return rc;
}

static int map_transparent(struct fabosd_pages *out, size_t size,
                           const struct fabosd_pages_opts *opts)
{
    const size_t page_size = fabosd__transparent_page_size();
    const int rc =
        page_size == 0 ? -ENOTSUP : map_as(out, size, opts, FABOSD_BACKING_TRANSPARENT, page_size);
    if (rc != 0)
        fabosd__log(FABOSD_LOG_INFO, rc, "no transparent huge pages for %zu bytes", size);
    return rc;
}

int fabosd_pages_map(struct fabosd_pages *out, size_t size, const struct fabosd_pages_opts *opts)
{
    static const struct fabosd_pages_opts defaults;
    if (opts == NULL)
        opts = &defaults;
    if (size == 0 || !is_valid(opts))
        return -EINVAL;
    if (size > PTRDIFF_MAX)
        return -EOVERFLOW;

    if (opts->huge == FABOSD_HUGE_REQUIRE)
        return map_reserved(out, size, opts);
    if (opts->huge == FABOSD_HUGE_PREFER &&
        (map_reserved(out, size, opts) == 0 || map_transparent(out, size, opts) == 0))
        return 0;
    return map_as(out, size, opts, FABOSD_BACKING_SMALL, fabosd_page_size());
}

int fabosd_pages_unmap(struct fabosd_pages *pages)
{
    if (pages == NULL || pages->addr == NULL)
        return 0;
    /* In a child that did not inherit the range, the address may be something else by now. */
    const bool mapped_here = pages->only_in == 0 || pages->only_in == getpid();
    if (mapped_here && munmap(pages->addr, pages->size) != 0)
        return fabosd__errno();
    *pages = (struct fabosd_pages){0};
    return 0;
}
