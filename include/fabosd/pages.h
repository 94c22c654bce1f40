/* Anonymous pages. Part of <fabosd.h>. */
#ifndef FABOSD_PAGES_H
#define FABOSD_PAGES_H

/* What to ask for. FreeBSD promotes superpages by itself and cannot be told not to. */
enum fabosd_huge {
    FABOSD_HUGE_DEFAULT, /* leave it to the system */
    FABOSD_HUGE_NEVER,   /* keep transparent huge pages away */
    FABOSD_HUGE_PREFER,  /* reserved huge pages, else transparent ones, else small ones */
    FABOSD_HUGE_REQUIRE  /* huge pages for certain, or an error */
};

/* What was obtained. */
enum fabosd_backing {
    FABOSD_BACKING_SMALL,       /* nothing was done to get huge pages */
    FABOSD_BACKING_TRANSPARENT, /* aligned for huge pages, which the kernel gives where it can */
    FABOSD_BACKING_RESERVED     /* huge pages throughout, already faulted in */
};

enum fabosd_pages_flag {
    FABOSD_PAGES_POPULATE = 1 << 0, /* fault every page in now */
    FABOSD_PAGES_LOCK = 1 << 1,     /* and keep them resident */
    FABOSD_PAGES_NO_FORK = 1 << 2   /* keep the range from forked children, as RDMA needs */
};

/* Which NUMA nodes memory should come from. libfabosd-topo makes these. */
struct fabosd_mem_policy;

struct fabosd_pages_opts {
    enum fabosd_huge huge;
    uint32_t flags;
    size_t alignment; /* a power of two; never less than the page size obtained */
    size_t huge_size; /* which reserved huge page size to use; 0 is the system's default */
    const struct fabosd_mem_policy *policy; /* applied before the first fault */
};

struct fabosd_pages {
    void *addr;
    size_t size;      /* as asked for, rounded up to whole pages of `page_size` */
    size_t page_size; /* of `backing` */
    enum fabosd_backing backing;
    pid_t only_in; /* with FABOSD_PAGES_NO_FORK, the one process that has the range; else 0 */
    bool placed;   /* the policy is in force */
};

/* Maps zero-filled, readable and writable memory.
 *
 * Reserved huge pages do not fork well: on Linux a child's write needs a free one or ends in
 * SIGBUS, and on FreeBSD children share them. FABOSD_PAGES_NO_FORK avoids both.
 *
 * After mlockall(MCL_FUTURE) every mapping is as with FABOSD_PAGES_LOCK. On Linux the options still
 * take effect first, and pages that a memory cgroup has no room for are refused, not faulted in.
 *
 * Errors: -EINVAL for size 0 or a bad option; -EOVERFLOW; -ENOMEM, also past RLIMIT_MEMLOCK or a
 * memory cgroup's limit, or if huge pages are required and the pool or the cgroup has too few;
 * -ENOTSUP if the system has none of that size; those of mlock(2). */
int fabosd_pages_map(struct fabosd_pages *out, size_t size, const struct fabosd_pages_opts *opts);

/* Unmaps and zeroes `*pages`. Does nothing for NULL or a zeroed struct. */
int fabosd_pages_unmap(struct fabosd_pages *pages);

/* The small page size. */
size_t fabosd_page_size(void);

/* Stores up to `max` of the system's page sizes, smallest first, and returns how many it has.
 * Errors: -EMFILE, -ENFILE, -ENOMEM. */
int fabosd_page_sizes(size_t *sizes, int max);

/* The size of the page behind `addr` at this moment. On Linux a transparent huge page counts only
 * if all resident pages of its mapping are huge. Slow. Errors: -EFAULT if nothing is mapped there;
 * -ENOSYS on the generic layer. */
int fabosd_page_size_at(size_t *out, const void *addr);

#endif
