/* kqueue(2), level-triggered. The descriptor is an epoll set, so it nests and can be slept on.
 *
 * FreeBSD queues a note when it becomes ready, and only a scan finds out that it no longer is.
 * Until then the kqueue is readable. The model queues a note as soon as anyone has seen it ready.
 */
#include "model.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/event.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/sysmacros.h>

enum filter {
    READ,
    WRITE,
    USER,
    FILTERS
};

static const short filter_numbers[FILTERS] = {EVFILT_READ, EVFILT_WRITE, EVFILT_USER};

struct note {
    struct kevent event; /* its filter is 0 while nothing is registered */
    bool unwatched;      /* a user event or a file, which epoll cannot watch */
    bool raised;         /* such a one is ready; any other is in the queue */
    uint64_t place;      /* in the queue of active notes */
    uint64_t last_scan;  /* that found it ready */
};

struct kqueue {
    struct kqueue *next;
    int fd;
    int bell;   /* an eventfd in the epoll set while any note is raised, else -1 */
    int raised; /* how many are */
    int pidfd;  /* in the epoll set for an EVFILT_PROC note, else -1 */
    struct note (*notes)[FILTERS]; /* indexed by ident */
    int size;
    uint64_t places, scans;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct kqueue *queues;

static void lock(void)
{
    (void)pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    (void)pthread_mutex_unlock(&mutex);
}

static struct kqueue **link_to(int fd)
{
    struct kqueue **link = &queues;
    while (*link != NULL && (*link)->fd != fd)
        link = &(*link)->next;
    return link;
}

static void destroy(struct kqueue **link)
{
    struct kqueue *queue = *link;
    *link = queue->next;
    close_own(queue->bell);
    close_own(queue->pidfd);
    free(queue->notes);
    free(queue);
}

static void drop_all_in_child(void)
{
    while (queues != NULL) {
        close_own(queues->fd);
        destroy(&queues);
    }
    unlock();
}

__attribute__((constructor)) static void watch_forks(void)
{
    MODELLED(pthread_atfork(lock, unlock, drop_all_in_child) == 0);
}

int kqueuex(unsigned flags)
{
    struct kqueue *queue = malloc(sizeof *queue);
    if (queue == NULL)
        return -1;
    lock();
    const int fd = epoll_create1(flags & KQUEUE_CLOEXEC ? EPOLL_CLOEXEC : 0);
    *queue = (struct kqueue){.next = queues, .fd = fd, .bell = -1, .pidfd = -1};
    if (fd >= 0)
        queues = queue;
    else
        free(queue);
    unlock();
    return fd;
}

int kqueue(void)
{
    return kqueuex(0);
}

bool is_kqueue(int fd)
{
    lock();
    const bool found = *link_to(fd) != NULL;
    unlock();
    return found;
}

/* ---- Changes ---- */

/* Adds a descriptor of the model's own, out of the way of the numbers that a program expects. */
static int adopt(const struct kqueue *queue, int *own, int low)
{
    const int high = fcntl(low, F_DUPFD_CLOEXEC, MIN(getdtablesize() * 3 / 4, 8192));
    if (high >= 0)
        close_own(low);
    *own = high >= 0 ? high : low;
    return epoll_ctl(queue->fd, EPOLL_CTL_ADD, *own, &(struct epoll_event){EPOLLIN, {.fd = -1}});
}

static int hang_bell(struct kqueue *queue)
{
    const int bell = eventfd(1, EFD_CLOEXEC);
    return bell < 0 ? fail(ENOMEM) : adopt(queue, &queue->bell, bell);
}

/* One exit for each kqueue, which may be polled for but not collected. */
static int watch_exit(struct kqueue *queue, const struct kevent *change)
{
    MODELLED(change->flags == EV_ADD && change->fflags == NOTE_EXIT && queue->pidfd < 0);
    const int pidfd = (int)syscall(SYS_pidfd_open, (pid_t)change->ident, 0);
    if (pidfd < 0)
        return fail(errno == EMFILE ? ENOMEM : ESRCH);
    return adopt(queue, &queue->pidfd, pidfd);
}

static int set_raised(struct kqueue *queue, struct note *note, bool raised)
{
    if (raised && queue->bell < 0 && hang_bell(queue) != 0)
        return -1;
    queue->raised += raised - note->raised;
    note->raised = raised;
    if (queue->raised == 0 && queue->bell >= 0) {
        (void)epoll_ctl(queue->fd, EPOLL_CTL_DEL, queue->bell, NULL);
        close_own(queue->bell);
        queue->bell = -1;
    }
    return 0;
}

/* Makes epoll watch for the filters that a descriptor has now. */
static int watch(const struct kqueue *queue, int fd)
{
    const struct note *notes = queue->notes[fd];
    struct epoll_event wanted = {(notes[READ].event.filter ? EPOLLIN | EPOLLRDHUP : 0) |
                                     (notes[WRITE].event.filter ? EPOLLOUT : 0),
                                 {.fd = fd}};
    if (epoll_ctl(queue->fd, wanted.events ? EPOLL_CTL_MOD : EPOLL_CTL_DEL, fd, &wanted) == 0)
        return 0;
    if (wanted.events == 0 || epoll_ctl(queue->fd, EPOLL_CTL_ADD, fd, &wanted) == 0)
        return 0;
    return fail(errno == EPERM ? ENODEV : errno); /* a device without filters */
}

static void drop(struct kqueue *queue, struct note *note)
{
    const struct note old = *note;
    (void)set_raised(queue, note, false);
    *note = (struct note){0};
    if (old.event.filter != 0 && !old.unwatched)
        (void)watch(queue, (int)old.event.ident);
}

void kqueue_note_copy(int fd, int copy)
{
    lock();
    if (*link_to(fd) != NULL)
        (*link_to(fd))->fd = copy;
    unlock();
}

void kqueue_note_close(int fd)
{
    lock();
    if (*link_to(fd) != NULL)
        destroy(link_to(fd));
    for (struct kqueue *queue = queues; queue != NULL; queue = queue->next) {
        for (int filter = READ; filter <= WRITE && fd >= 0 && fd < queue->size; filter++)
            drop(queue, &queue->notes[fd][filter]);
    }
    unlock();
}

static bool is_widowed_pipe(int fd, const struct stat *status)
{
    struct pollfd entry = {.fd = fd};
    return S_ISFIFO(status->st_mode) &&
           syscall(SYS_ppoll, &entry, 1, &(struct timespec){0}, NULL, 0) > 0 &&
           (entry.revents & (POLLERR | POLLHUP));
}

static int attach(struct kqueue *queue, struct note *note, int fd)
{
    struct stat status;
    const bool writing = note->event.filter == EVFILT_WRITE;
    if (is_shm(fd, &status) || (writing && *link_to(fd) != NULL))
        return fail(EINVAL);
    if (writing && is_widowed_pipe(fd, &status))
        return fail(EPIPE);
    const bool null = freebsd_model.null_has_filters && status.st_rdev == makedev(1, 3);
    note->unwatched = S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) || null;
    if (note->unwatched)
        return set_raised(queue, note, writing || lseek(fd, 0, SEEK_CUR) < status.st_size);
    return watch(queue, fd);
}

static struct note *find_note(struct kqueue *queue, const struct kevent *change)
{
    int filter = READ;
    while (filter < FILTERS && filter_numbers[filter] != change->filter)
        filter++;
    MODELLED(filter < FILTERS && change->ident < 1 << 24);
    if ((int)change->ident >= queue->size) {
        const int size = 2 * (int)change->ident + 1;
        queue->notes = realloc(queue->notes, size * sizeof *queue->notes);
        MODELLED(queue->notes != NULL);
        memset(queue->notes + queue->size, 0, (size - queue->size) * sizeof *queue->notes);
        queue->size = size;
    }
    return &queue->notes[change->ident][filter];
}

static int apply(struct kqueue *queue, const struct kevent *change)
{
    const bool user = change->filter == EVFILT_USER;
    MODELLED((change->flags & ~(EV_ADD | EV_DELETE)) == 0);
    if (change->filter == EVFILT_PROC)
        return watch_exit(queue, change);
    if (!user && fcntl((int)change->ident, F_GETFD) < 0)
        return -1;
    struct note *note = find_note(queue, change);
    if (note->event.filter == 0) {
        if (!(change->flags & EV_ADD))
            return fail(ENOENT);
        *note = (struct note){.event = *change, .unwatched = user}; /* a trigger is ignored here */
        if (user || attach(queue, note, (int)change->ident) == 0)
            return 0;
        *note = (struct note){0};
        return -1;
    }
    note->event.udata = change->udata;
    if (user && (change->fflags & NOTE_FFCOPY))
        note->event.fflags = change->fflags & NOTE_FFLAGSMASK;
    if (change->flags & EV_DELETE)
        drop(queue, note);
    else if (user && (change->fflags & NOTE_TRIGGER))
        return set_raised(queue, note, true);
    return 0;
}

/* ---- Events ---- */

struct scan {
    struct note **active;
    int count;
};

/* Linux cannot show a socket's error without clearing it, so every error is ECONNRESET. */
static void activate(struct kqueue *queue, struct scan *scan, struct note *note, uint32_t bits)
{
    struct stat status;
    const bool is_socket = (bits & EPOLLERR) && fstat((int)note->event.ident, &status) == 0 &&
                           S_ISSOCK(status.st_mode);
    const bool ended = bits & (EPOLLHUP | EPOLLRDHUP | (is_socket ? 0 : EPOLLERR));
    const bool widowed = (bits & EPOLLERR) && !is_socket && note->event.filter == EVFILT_WRITE;
    note->event.flags = (ended ? EV_EOF : 0) | (widowed ? EV_ONESHOT : 0);
    if (note->event.filter != EVFILT_USER)
        note->event.fflags = ended && is_socket ? ECONNRESET : 0;
    if (note->place == 0 || note->last_scan != queue->scans - 1)
        note->place = ++queue->places;
    note->last_scan = queue->scans;
    scan->active[scan->count++] = note;
}

static void find_active(struct kqueue *queue, struct scan *scan, struct epoll_event *ready)
{
    static const uint32_t wakers[] = {[READ] = ~EPOLLOUT, [WRITE] = ~(EPOLLIN | EPOLLRDHUP)};
    queue->scans++;
    const int count = epoll_wait(queue->fd, ready, queue->size + 1, 0);
    for (int i = 0; i < count; i++) {
        for (int filter = READ; filter <= WRITE && ready[i].data.fd >= 0; filter++) {
            struct note *note = &queue->notes[ready[i].data.fd][filter];
            if (note->event.filter != 0 && (ready[i].events & wakers[filter]))
                activate(queue, scan, note, ready[i].events & wakers[filter]);
        }
    }
    for (int i = 0; queue->raised > 0 && i < queue->size * FILTERS; i++) {
        struct note *note = &queue->notes[i / FILTERS][i % FILTERS];
        if (note->raised && note->unwatched)
            activate(queue, scan, note, 0);
    }
}

/* Finds the ready notes, and queues them. The caller frees `active`. */
static struct scan queue_ready(struct kqueue *queue)
{
    struct epoll_event *ready = malloc((queue->size + 1) * sizeof *ready);
    struct scan scan = {.active = malloc(sizeof(struct note *) * (queue->size + 1) * FILTERS)};
    MODELLED(ready != NULL && scan.active != NULL);
    find_active(queue, &scan, ready);
    free(ready);
    for (int i = 0; i < scan.count; i++)
        (void)set_raised(queue, scan.active[i], true); /* without a bell, it stays unqueued */
    return scan;
}

static void keep_readable(int fd)
{
    struct kqueue *queue = *link_to(fd);
    if (queue != NULL)
        free(queue_ready(queue).active);
}

void kqueue_note_readable(int fd)
{
    lock();
    keep_readable(fd);
    unlock();
}

static void dequeue_unready(struct kqueue *queue)
{
    for (int i = 0; queue->raised > 0 && i < queue->size * FILTERS; i++) {
        struct note *note = &queue->notes[i / FILTERS][i % FILTERS];
        if (note->raised && note->last_scan != queue->scans)
            (void)set_raised(queue, note, false);
    }
}

static int by_place(const void *a, const void *b)
{
    return (*(struct note *const *)a)->place < (*(struct note *const *)b)->place ? -1 : 1;
}

/* Notes are reported in the order of the queue, and go to its end while they stay ready. */
static int collect(struct kqueue *queue, struct kevent *events, int max)
{
    MODELLED(queue->pidfd < 0);
    const struct scan scan = queue_ready(queue);
    dequeue_unready(queue);
    qsort(scan.active, scan.count, sizeof(struct note *), by_place);
    const int count = MIN(scan.count, max);
    for (int i = 0; i < count; i++) {
        events[i] = scan.active[i]->event;
        scan.active[i]->place = ++queue->places;
        if (events[i].flags & EV_ONESHOT)
            drop(queue, scan.active[i]);
        else if (events[i].filter == EVFILT_READ)
            keep_readable((int)events[i].ident);
    }
    free(scan.active);
    return count;
}

int kevent(int fd, const struct kevent *changes, int change_count, struct kevent *events, int max,
           const struct timespec *timeout)
{
    struct timespec left = timeout != NULL ? *timeout : (struct timespec){0};
    MODELLED(change_count == 0 || max == 0);
    if (left.tv_sec < 0 || left.tv_nsec < 0 || left.tv_nsec >= 1000000000)
        return fail(EINVAL);
    for (;;) {
        lock();
        struct kqueue *queue = *link_to(fd);
        int rc = queue != NULL ? 0 : fail(EBADF);
        for (int i = 0; i < change_count && rc == 0; i++)
            rc = apply(queue, &changes[i]);
        if (rc == 0 && max > 0)
            rc = collect(queue, events, max);
        unlock();
        if (rc != 0 || max <= 0)
            return rc;
        /* The system call counts `left` down. */
        struct pollfd entry = {.fd = fd, .events = POLLIN};
        rc = (int)syscall(SYS_ppoll, &entry, 1, timeout != NULL ? &left : NULL, NULL, 0);
        if (rc <= 0)
            return rc;
    }
}
