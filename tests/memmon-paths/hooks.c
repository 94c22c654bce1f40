/* The hooks library, linked into this program, and its subscribers. */
#include "hooks/shared.h"
#include "plugin.h"
#include "support/test.h"

#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#define PAGE fabosd_page_size()

/* Few C libraries have them yet. */
__attribute__((weak)) void free_sized(void *block, size_t size);
__attribute__((weak)) void free_aligned_sized(void *block, size_t alignment, size_t size);

enum {
    RING = FABOSD__HOOKS_RING
};

static const struct fabosd_memmon_opts by_hooks = {.backend = FABOSD_MEMMON_HOOKS};

struct report {
    void *addr;
    size_t size;
};

static void keep_last(void *last, void *addr, size_t size)
{
    *(struct report *)last = (struct report){addr, size};
}

static struct report last;

static int drain(struct fabosd_memmon *mon)
{
    return fabosd_memmon_drain(mon, keep_last, &last);
}

static struct fabosd_memmon *open_monitor(void)
{
    struct fabosd_memmon *mon = NULL;
    CHECK_OK(fabosd_memmon_open(&mon, &by_hooks));
    return mon;
}

static struct fabosd__hooks *shared(void)
{
    return mmap(NULL, 0, PROT_NONE, MAP_PRIVATE, FABOSD__HOOKS_FD, FABOSD__HOOKS_VERSION);
}

static char *map(size_t size)
{
    char *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    CHECK(mapping != MAP_FAILED);
    return mapping;
}

static char *watched_page(struct fabosd_memmon *mon)
{
    char *page = map(PAGE);
    CHECK_OK(fabosd_memmon_watch(mon, page, PAGE));
    return page;
}

/* The hooks take advice that they do not know for a release, and the kernel does nothing. */
static void feign_release(void *addr, size_t size)
{
    (void)madvise(addr, size, -1);
}

/* Puts one entry in the ring, without changing the memory. */
static void announce(char *page)
{
    CHECK_OK(shared()->mark((uintptr_t)page, (uintptr_t)page));
    feign_release(page, 1);
}

/* In plain numbers, as a copy of another version has them compiled in. */
TEST(format_1_is_pinned)
{
    const uint64_t *words = mmap(NULL, 0, PROT_NONE, MAP_PRIVATE, -1717658227, 1);
    CHECK(words != MAP_FAILED && words != NULL);
    const volatile uint64_t *word = words;
    int (*const mark)(uintptr_t, uintptr_t) = *(int (*const *)(uintptr_t, uintptr_t)) & words[3];
    char *page = map(PAGE);
    CHECK_EQ(word[0], 1);

    for (uint64_t n = 0; n < 4096 + 2; n++) {
        CHECK_EQ(word[1], n);
        CHECK_EQ(word[2], n);
        CHECK_OK(mark((uintptr_t)page + 1, (uintptr_t)page + 1));
        feign_release(page, 1);
        CHECK_EQ(word[4 + n % 4096 * 2], (uintptr_t)page);
        CHECK_EQ(word[5 + n % 4096 * 2], (uintptr_t)page + PAGE - 1);
    }
    CHECK_EQ(sizeof(struct fabosd__hooks), 32 + 4096 * 16);
    CHECK(mmap(NULL, 0, PROT_NONE, MAP_PRIVATE, -1717658227, 2 * (off_t)PAGE) == MAP_FAILED);
}

TEST(marks_match_a_model_across_words_and_leaves)
{
    enum {
        PAGES = 300
    };
    bool marked[PAGES] = {false};
    uint64_t seed = 7;
    /* Nothing has to be mapped there. */
    const uintptr_t base = ((uintptr_t)3 << 30) - (uintptr_t)PAGES / 2 * PAGE;
    struct fabosd__hooks *hooks = shared();

    for (int round = test_rounds(20000); round > 0; round--) {
        const size_t first = random_below(&seed, PAGES);
        const size_t count = 1 + random_below(&seed, round % 8 ? 2 : PAGES) % (PAGES - first);
        const uintptr_t start = base + first * PAGE;
        const bool marking = random_below(&seed, 3) == 0;
        const uint64_t before = hooks->done;
        bool any = false;
        for (size_t i = first; i < first + count; i++) {
            any |= marked[i];
            marked[i] = marking;
        }
        if (marking)
            CHECK_OK(hooks->mark(start, start + count * PAGE - 1));
        else /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            feign_release((void *)start, count * PAGE);
        CHECK_EQ(hooks->done - before, any && !marking);
    }
    if (sizeof base > 4)
        CHECK_EQ(hooks->mark(base, (uintptr_t)(UINT64_C(1) << 48)), -ENOTSUP);
}

TEST(every_kind_of_free_reports_every_byte_of_a_block)
{
    struct fabosd_memmon *mon = open_monitor();
    uint64_t seed = 1;
    for (int round = 0; round < 4 * test_rounds(500); round++) {
        const size_t size = 64 * (size_t)(1 + random_below(&seed, round % 3 ? 4 : 400));
        char *block = round % 4 == 2 ? aligned_alloc(64, size) : malloc(size);
        char *byte = block + (round & 4 ? size - 1 : random_below(&seed, (uint32_t)size));
        const uintptr_t address = (uintptr_t)byte;
        CHECK_OK(fabosd_memmon_watch(mon, byte, 1));
        if (round % 4 == 1 && free_sized != NULL)
            free_sized(block, size);
        else if (round % 4 == 2 && free_aligned_sized != NULL)
            free_aligned_sized(block, 64, size);
        else if (round % 4 == 3)
            block = realloc(block, 2 * size);
        else
            free(block);
        CHECK(fabosd_memmon_changed(mon));
        CHECK_EQ(drain(mon), 1);
        CHECK_EQ((uintptr_t)last.addr, address);
        if (round % 4 == 3)
            free(block);
    }
    fabosd_memmon_close(mon);
}

TEST(unwatched_releases_stay_out_of_the_ring)
{
    struct fabosd_memmon *mon = open_monitor();
    char *page = watched_page(mon);
    char *neighbour = malloc(24);
    CHECK_OK(fabosd_memmon_watch(mon, neighbour, 24));
    const uint64_t before = shared()->done;

    for (int i = 0; i < 2 * RING; i++) {
        void *volatile block = malloc(24);
        free(block);
    }
    for (int i = 0; i < 10; i++)
        CHECK_OK(munmap(map(PAGE), PAGE));
    CHECK_OK(madvise(page, PAGE, MADV_WILLNEED));
    CHECK(shared()->done - before <= 2); /* the neighbour's pages, once each */
    CHECK(drain(mon) <= 1);
    CHECK_OK(fabosd_memmon_unwatch(mon, page, PAGE));
    free(neighbour);
    fabosd_memmon_close(mon);
}

TEST(wrappers_keep_results_and_errno)
{
    struct fabosd_memmon *mon = open_monitor();
    char *page = watched_page(mon);
    void *volatile block = malloc(1);
    volatile size_t huge = SIZE_MAX / 2;
    CHECK_OK(fabosd_memmon_watch(mon, block, 1));

    errno = EDOM;
    CHECK(realloc(block, huge + huge / 2) == NULL && errno == ENOMEM);
    CHECK(munmap(page, 0) == -1 && errno == EINVAL);
    CHECK(shmdt(page) == -1 && errno == EINVAL);
    CHECK(shmat(-1, NULL, 0) == MAP_FAILED && errno == EINVAL);
    CHECK(madvise(page, SIZE_MAX, -1) == -1 && errno == EINVAL);
    errno = EDOM;
    free(block); /* NOLINT(clang-analyzer-unix.Malloc): it could not grow */
    free(NULL);
    CHECK(munmap(page, PAGE) == 0 && errno == EDOM);
    CHECK_EQ(fabosd_memmon_watch(mon, page, PAGE), -EFAULT);
    fabosd_memmon_close(mon);
}

/* Another thread may hold the loader's lock, and in a constructor wait to fork or to open. */
TEST(open_stays_out_of_the_loader)
{
    CHECK(dlsym(RTLD_DEFAULT, "no such name") == NULL);
    fabosd_memmon_close(open_monitor());
    CHECK(dlerror() != NULL); /* glibc's dlsym() would have cleared it */
}

TEST(a_slow_subscriber_overflows_alone)
{
    struct fabosd_memmon *slow = open_monitor();
    struct fabosd_memmon *quick = open_monitor();
    char *other = map(PAGE);
    CHECK_OK(drain(slow));

    for (int extra = 0; extra <= 1; extra++) {
        char *page = watched_page(slow);
        CHECK_OK(munmap(page, PAGE));
        for (int i = 1; i < RING + extra; i++) {
            announce(other);
            CHECK_OK(drain(quick));
        }
        CHECK_EQ(drain(slow), 1);
        CHECK(last.addr == (extra ? NULL : page));
        CHECK(last.size == (extra ? SIZE_MAX : PAGE));
        CHECK_OK(drain(slow));
    }
    fabosd_memmon_close(slow);
    fabosd_memmon_close(quick);
}

TEST(each_copy_and_handle_gets_its_report)
{
    void *object = dlopen(PLUGIN, RTLD_NOW);
    CHECK(object != NULL);
    const struct plugin *copy = dlsym(object, "plugin");
    CHECK(copy->open != fabosd_memmon_open);
    struct fabosd_memmon *ours[] = {open_monitor(), open_monitor()};
    struct fabosd_memmon *theirs = NULL;
    CHECK_OK(copy->open(&theirs, &by_hooks));

    char *page = watched_page(ours[0]);
    char *later = watched_page(ours[0]);
    CHECK_OK(fabosd_memmon_watch(ours[1], page, 1));
    CHECK_OK(copy->watch(theirs, page, 1));
    CHECK_OK(copy->watch(theirs, later, 1));
    CHECK_OK(munmap(page, PAGE));
    CHECK_EQ(copy->drain(theirs, keep_last, &last), 1);
    CHECK_EQ(drain(ours[0]), 1);
    CHECK_EQ(drain(ours[1]), 1);

    copy->close(theirs);
    CHECK_OK(dlclose(object));
    fabosd_memmon_close(ours[1]);
    CHECK_OK(munmap(later, PAGE));
    CHECK_EQ(drain(ours[0]), 1);
    CHECK(last.addr == later);
    fabosd_memmon_close(ours[0]);
}

TEST(a_release_in_flight_forbids_hits_and_blocks_nobody)
{
    struct fabosd_memmon *mon = open_monitor();
    char *page = watched_page(mon);
    shared()->begun++; /* as a thread that is preempted there leaves it */
    CHECK_OK(munmap(page, PAGE));
    CHECK_EQ(drain(mon), -EAGAIN);
    struct fabosd_memmon *late = open_monitor();
    CHECK_EQ(drain(late), -EAGAIN);

    shared()->done++;
    CHECK(fabosd_memmon_changed(mon));
    CHECK_EQ(drain(mon), 1);
    CHECK(last.addr == page);
    CHECK_EQ(drain(late), 1);
    CHECK(last.size == SIZE_MAX);
    fabosd_memmon_close(late);
    fabosd_memmon_close(mon);
}

static char *parents_page;

static void start_afresh(void *inherited)
{
    CHECK_EQ(drain(inherited), -ECHILD);
    fabosd_memmon_close(inherited);
    struct fabosd_memmon *mon = open_monitor();
    CHECK_OK(fabosd_memmon_watch(mon, parents_page, PAGE));
    CHECK_OK(munmap(parents_page, PAGE));
    CHECK_EQ(drain(mon), 1);
    CHECK(last.addr == parents_page);
    fabosd_memmon_close(mon);
}

TEST(a_fork_during_a_release_harms_neither_side)
{
    struct fabosd_memmon *mon = open_monitor();
    parents_page = watched_page(mon);
    shared()->begun++;
    child_finish(child_start(start_afresh, mon));
    shared()->done++;
    CHECK_OK(drain(mon));
    CHECK_OK(munmap(parents_page, PAGE));
    CHECK_EQ(drain(mon), 1);
    fabosd_memmon_close(mon);
}

static struct {
    struct fabosd__hooks *hooks;
    char *page;
    _Alignas(8) _Atomic uint64_t begun_when_marked;
    atomic_bool marked, hidden;
    atomic_int count;
} nested;

static void release_in_handler(int signal)
{
    const int saved = errno;
    (void)signal;
    if (nested.marked) {
        feign_release(nested.page, 1);
        if (nested.hooks->begun == nested.begun_when_marked)
            nested.hidden = true;
        nested.count++;
    }
    errno = saved;
}

/* The outer release takes the mark first, and then has a long way to go. The handler's own finds
 * nothing to say, so the outer one must be in flight by then. */
TEST(a_signal_handler_may_release_inside_a_release)
{
    const uintptr_t start = (uintptr_t)2 << 30;
    nested.hooks = shared();
    nested.page = (char *)start; /* NOLINT(performance-no-int-to-ptr) */
    interrupt_every(FABOSD_MSEC(1) * (1000 / test_rounds(1000)));
    CHECK_OK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = release_in_handler}, NULL));
    while (nested.count < test_rounds(50)) {
        CHECK_OK(nested.hooks->mark(start, start));
        nested.begun_when_marked = nested.hooks->begun;
        nested.marked = true;
        feign_release(nested.page, 1024 * MIB);
        nested.marked = false;
    }
    interrupt_every(0);
    CHECK(!nested.hidden);
    CHECK(nested.hooks->begun == nested.hooks->done);
}

/* The same between threads, and through a monitor. */
static struct {
    char *page;
    atomic_bool stop;
} contest;

static void *take_marks(void *arg)
{
    for (unsigned i = 1; !contest.stop; i++) {
        feign_release(contest.page, 1);
        if (i % 64 == 0)
            sched_yield();
    }
    return arg;
}

TEST(a_release_is_never_hidden_by_another_threads)
{
    struct fabosd_memmon *mon = open_monitor();
    pthread_t threads[2];
    contest.page = map(PAGE);
    for (size_t i = 0; i < COUNT(threads); i++)
        CHECK_OK(pthread_create(&threads[i], NULL, take_marks, NULL));

    for (int round = test_rounds(20000); round > 0; round--) {
        CHECK_OK(fabosd_memmon_watch(mon, contest.page, 1));
        feign_release(contest.page, 1);
        last.size = 0;
        while (drain(mon) == -EAGAIN && last.size == 0)
            sched_yield();
        CHECK_EQ(last.size, 1);
    }
    contest.stop = true;
    for (size_t i = 0; i < COUNT(threads); i++)
        CHECK_OK(pthread_join(threads[i], NULL));
    fabosd_memmon_close(mon);
}
