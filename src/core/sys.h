/* The seam: everything that src/core needs from an OS. The build picks one implementation of each
 * group from src/linux, src/freebsd or src/unix. The memory monitor and UDP have seams of their
 * own, in memmon_sys.h and udp_sys.h.
 *
 * Unless a declaration says otherwise, a function here
 *  - returns 0 or -errno, with -ENOSYS for what the OS lacks, and leaves nothing behind on failure;
 *  - trusts its arguments, which src/core has checked;
 *  - may run on several threads at once, and takes no lock that a fork could leave held;
 *  - absorbs EINTR, and opens descriptors close-on-exec;
 *  - calls only the leaf modules (cpuset, file, fd, clock, log, wakeup, ranges, util.h) and other
 *    functions of the seam, never up into the rest of src/core.
 */
#ifndef FABOSD_SYS_H
#define FABOSD_SYS_H

#include <fabosd.h>

#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

/* ---- Process ---- */

/* getenv(), but NULL in a program that gained privileges at exec. */
const char *fabosd__getenv(const char *name);

/* Fills a buffer of at most 256 bytes from the OS's generator. */
int fabosd__entropy(void *buf, size_t size);

/* ---- Descriptors ---- */

/* Moves a descriptor off 0, 1 and 2, where a program that closed them may still print. After a
 * failure it is as it was. */
int fabosd__fd_avoid_stdio(int *fd);

/* Waits for poll(2)'s `events` until a deadline, and returns those reported, or -ETIMEDOUT. */
int fabosd__fd_wait(int fd, short events, int64_t deadline);

/* ---- Condition variables ---- */

int fabosd__cond_init(pthread_cond_t *cond);

/* One wait, to a deadline on fabosd_clock_ns(). May return 0 early. */
int fabosd__cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t deadline);

/* ---- Affinity ----
 * The OS also supplies fabosd_cpus_online() and the fabosd_current_*() calls. Id 0 is the caller.
 */

int fabosd__affinity_get(struct fabosd_cpuset *out, pid_t tid);

/* Faced with CPUs that are not allowed, it may drop them silently or refuse with -ENXIO. */
int fabosd__affinity_set(pid_t tid, const struct fabosd_cpuset *cpus);

/* The most that the thread could be bound to. Its binding is the same afterwards. */
int fabosd__affinity_limit(struct fabosd_cpuset *out, pid_t tid);

/* ---- Threads ---- */

/* Returns the number of threads, and their ids in an array to free(). May miss some while others
 * start or end. */
int fabosd__thread_ids(pid_t **out, pid_t pid);

/* The CPU time of a thread that could be halfway through starting another, which then has its
 * binding but is not listed yet. Negative if it cannot be: it sleeps, is gone, or is the caller. */
int64_t fabosd__thread_busy_ns(pid_t pid, pid_t tid);

/* The same, with all that there is to tell of each but its `cpus`, and without those that ended. */
int fabosd__thread_facts(struct fabosd_thread_info **out, pid_t pid);

/* Names the calling thread, with at most FABOSD_THREAD_NAME_MAX bytes. */
int fabosd__thread_name(const char *name);

/* ---- Pages ----
 * The OS also supplies fabosd_page_sizes() and fabosd_page_size_at(). Ranges are whole pages. */

/* Maps private anonymous memory at a multiple of `alignment`, which is a page or more. */
int fabosd__map_aligned(void **out, size_t size, size_t alignment, int protection);

/* Faults in fresh pages by writing a zero to each. */
void fabosd__touch(void *addr, size_t size);

/* Checks a reserved huge page size, or for 0 picks the default. -ENOTSUP if there is none such. */
int fabosd__reserved_page_size(size_t *size);

/* Maps reserved huge pages. They may still need fabosd__reserved_populate(). */
int fabosd__reserved_map(void **out, size_t size, size_t page_size, size_t alignment);

/* Faults them in; -ENOMEM where a touch would raise SIGBUS. */
int fabosd__reserved_populate(void *addr, size_t size, size_t page_size);

/* The size of transparent huge pages, or 0 if this process cannot get any. */
size_t fabosd__transparent_page_size(void);

/* Asks for transparent huge pages, or keeps them away as far as the OS can. */
int fabosd__transparent_advise(void *addr, size_t size, bool wanted);

/* Faults in fresh private pages for writing. */
int fabosd__pages_populate(void *addr, size_t size);

int fabosd__pages_keep_from_children(void *addr, size_t size);

/* ---- Shared memory ----
 * A path is "/name". */

enum {
    FABOSD__SHM_PATH_SIZE = FABOSD_SHM_NAME_MAX + 2
};

/* How a creator shows that it lives. Stored in segments, so the numbers are fixed. */
enum fabosd__shm_proof {
    FABOSD__PROOF_NONE = 0,
    FABOSD__PROOF_LOCK = 1, /* a lock on the object */
    FABOSD__PROOF_TOKEN = 2 /* a mapping of a companion object */
};

/* An object that this process is making, or has made. Only `fd` and `proof` are for src/core. */
struct fabosd__shm_object {
    int fd;
    enum fabosd__shm_proof proof;
    int proof_fd;
    void *proof_addr;
    pid_t creator;
    mode_t mode;
    char draft[FABOSD__SHM_PATH_SIZE]; /* a path to remove unless the object is linked, or "" */
};

/* Makes an empty object with exactly `mode`, and holds the proof if there can be one. The object is
 * meant for `path`, or for none. An OS that cannot name it later takes the path now (-EEXIST), in a
 * way that fabosd__shm_is_draft() recognises. */
int fabosd__shm_make(struct fabosd__shm_object *out, const char *path /* or NULL */, mode_t mode);

/* Grows a new object to `length` bytes, of which the last `size` are `tail`. */
int fabosd__shm_shape(struct fabosd__shm_object *object, off_t length, const void *tail,
                      size_t size);

/* Gives the object its path, atomically and exclusively (-EEXIST). */
int fabosd__shm_link(struct fabosd__shm_object *object, const char *path);

/* Whether an object without bookkeeping is one that fabosd__shm_make() has only begun. */
bool fabosd__shm_is_draft(const struct stat *status);

/* False in any other process, forked children included. */
bool fabosd__shm_made_here(const struct fabosd__shm_object *object);

/* Lets go of descriptor and proof. With `abandoned` the name remains, so death must stay provable.
 * In a forked child it only closes the child's copies. */
void fabosd__shm_release(struct fabosd__shm_object *object, bool abandoned);

/* Returns a descriptor. Neither blocks nor follows links; -ENODEV for what is not shared memory. */
int fabosd__shm_open(const char *path, bool writable);

/* Returns 1 if the maker of the object behind `fd` holds `proof`, 0 if it is proved gone for good,
 * -ENOENT if it withdrew the proof, and -ENOTSUP for a kind that this OS does not use. */
int fabosd__shm_maker_lives(int fd, enum fabosd__shm_proof proof);

/* Whether `path` names the object behind `fd`: 0, -ENOENT, or why that cannot be told. */
int fabosd__shm_check_name(const char *path, int fd);

/* Removes `path` if it names the object behind `fd`, else -ENOENT. No two removers of one object
 * overlap, also if one is killed; waiting FABOSD__SHM_TURN_NS for a turn ends in -EBUSY. */
#define FABOSD__SHM_TURN_NS FABOSD_MSEC(2000)
int fabosd__shm_unlink(const char *path, int fd);

/* pread() and pwrite() of exactly `size` bytes, also where shared memory only maps. -ERANGE if the
 * object ends before them. */
int fabosd__shm_read(int fd, void *buf, size_t size, off_t offset);
int fabosd__shm_write(int fd, const void *buf, size_t size, off_t offset);

/* Backs the first `length` bytes with memory. -ENOTSUP if the OS or file system cannot promise it.
 */
int fabosd__shm_reserve(int fd, off_t length);

/* A hint that all of a writable mapping of reserved space will be used. It changes no byte. */
void fabosd__shm_prefault(void *addr, size_t size);

/* The alignment that lets a mapping of shared memory use huge pages, or 0. */
size_t fabosd__shm_huge_size(void);

/* Turns the whole huge pages of a new, aligned mapping into such. Returns 1 if that is done, and 0
 * if the OS will do it as it sees fit. */
int fabosd__shm_make_huge(int fd, void *addr, size_t size);

/* Calls `visit` for each name, without its "/". `status` has at least the mode and size. */
typedef void fabosd__shm_name_visit(void *arg, const char *name, const struct stat *status);
int fabosd__shm_names(fabosd__shm_name_visit *visit, void *arg);

/* Removes the helper objects that killed processes left. Their names begin with this prefix. */
#define FABOSD__SHM_HELPER_PREFIX ".fabosd-"
void fabosd__shm_sweep(void);

static inline bool fabosd__shm_is_helper(const char *name)
{
    return strncmp(name, FABOSD__SHM_HELPER_PREFIX, sizeof FABOSD__SHM_HELPER_PREFIX - 1) == 0;
}

/* ---- Other processes ---- */

/* Returns a descriptor that is readable from the process's death on, so at once for a zombie. */
int fabosd__process_watch(pid_t pid);

/* `inherited`: the caller is a forked child of the process that made the descriptor. */
void fabosd__process_unwatch(int fd, bool inherited);

/* One transfer, of which it returns the length: at least 1, and at most `size`. */
ssize_t fabosd__process_copy(pid_t pid, void *local, uintptr_t remote, size_t size, bool writing);

/* Whether both kinds of transfer are permitted. If not, it may point `why` at a lasting text. */
int fabosd__process_probe(pid_t pid, const char **why);

/* ---- Channels ----
 * The OS also supplies the fabosd_listener_*() and fabosd_fds_*() calls. */

/* Whether a listener could have this name: 0, -EINVAL or -ENAMETOOLONG. */
int fabosd__channel_check_name(const char *name);

/* Each returns a non-blocking socket that is connected to a process of this user, or an error of
 * fabosd_channel_connect() or fabosd_channel_accept(). */
int fabosd__channel_dial(const char *name);
int fabosd__channel_answer(const struct fabosd_listener *listener);

/* The id that the maker of the other end had; -ESRCH if it cannot be seen from here. */
pid_t fabosd__channel_pid(int fd);

/* ---- Interfaces ---- */

/* Takes an interface's first entry of getifaddrs(3). Leaves `out` alone if the speed is unknown. */
struct ifaddrs;
int fabosd__link_speed(int64_t *out, const struct ifaddrs *link);

/* ---- Wakeups ---- */

/* Opens a non-blocking channel that takes 8-byte writes at [1] and is read at [0]. Both may be the
 * same descriptor. */
int fabosd__wakeup_channel(int fds[2]);

/* ---- Pollers ----
 * src/core keeps the registrations and the locking; a poller only watches descriptors. */

/* What a wait reads. In a large set that is a cache miss, so the rest stands apart. */
struct fabosd__poll_slot {
    void *context;
    uint32_t tag;   /* renewed whenever `events` falls to 0, so that late reports are known */
    uint16_t turn;  /* where the waiter last stored this descriptor's event */
    uint8_t events; /* FABOSD_IN and FABOSD_OUT */
    bool registered;
};

struct fabosd__poll_note {
    uint32_t position; /* in `armed`, while the slot's `events` is not 0 */
    int32_t aux;       /* the poller's own; 0 whenever the slot's `events` is 0 */
};

struct fabosd__poll_table {
    struct fabosd__poll_slot *slots; /* indexed by descriptor */
    struct fabosd__poll_note *notes; /* the same, behind them in one allocation */
    size_t slot_count;
    int *armed; /* the descriptors that ask for events, in no order */
    size_t armed_count;
    size_t armed_capacity;
    uint64_t change_index;
};

/* A report. Its `events` need not be limited to those asked for. */
struct fabosd__poll_report {
    int fd;
    uint32_t tag;
    uint32_t events;
};

#define FABOSD__POLL_BATCH 128 /* the most reports that one call is asked for */

/* Memory that the kernel writes. While `*flags` is 0 and `*count` is `silent_count`, a wait would
 * have no reports. Any thread may read it. */
struct fabosd__doorbell {
    const atomic_uint *flags; /* NULL: not armed */
    const atomic_uint *count;
    unsigned silent_count;
};

/* Whether `fd` is open, and for more than naming a file (O_PATH). */
bool fabosd__is_pollable(int fd);

struct fabosd__poller;

/* Only `wait`, `more` and `close` run without the set's lock, and only they must not read the
 * table. One thread at a time calls `prepare`, `wait`, `more`, `purge` and `arm`, which never
 * allocate. */
struct fabosd__poller_ops {
    enum fabosd_poll_backend backend;
    bool wakes_by_edge; /* `wake_fd` is reported once for each signal, and never fills up */

    /* `wake_fd` is watched for FABOSD_IN from the start. Both arguments outlive the poller. */
    int (*open)(struct fabosd__poller **out, struct fabosd__poll_table *table, int wake_fd);

    /* Also called in a forked child, where it must not disturb the parent. */
    void (*close)(struct fabosd__poller *poller);

    /* Goes from the slot's events to `events`, which differ; the caller then updates the table.
     * Going to 0 cannot fail, even if `fd` has been closed. */
    int (*change)(struct fabosd__poller *poller, int fd, uint32_t events);

    /* Or NULL. Copies the table before a wait, if it has changed, which also wakes a sleeper.
     * Unless `exposed` to another loop, a wait of timeout 0 need not report `wake_fd`. */
    void (*prepare)(struct fabosd__poller *poller, bool exposed);

    /* Sleeps once and returns a number of reports, fairly. May return 0 early. */
    int (*wait)(struct fabosd__poller *poller, struct fabosd__poll_report *reports, int max,
                int64_t timeout_ns);

    /* Continues after a full batch, without sleeping. May come round to repeat reports. */
    int (*more)(struct fabosd__poller *poller, struct fabosd__poll_report *reports, int max);

    /* Or NULL. Told that a report matched no registration; makes sure that it does not recur. */
    int (*purge)(struct fabosd__poller *poller);

    /* Or NULL. Returns a lasting descriptor that is readable whenever `wait` has reports. */
    int (*nest)(struct fabosd__poller *poller);

    /* Or NULL. Arms the doorbell, which is valid until the next `wait` or `arm`. It may fail
     * because another thread made the doorbell; with `anew`, which is slow, the caller makes it. */
    int (*arm)(struct fabosd__poller *poller, struct fabosd__doorbell *out, bool anew);
};

extern const struct fabosd__poller_ops fabosd__poll_poller;

/* The OS's best, which may be the one above. */
extern const struct fabosd__poller_ops *const fabosd__native_poller;

#endif
