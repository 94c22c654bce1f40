#include "ways.h"

#include <dlfcn.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE     fabosd_page_size()
#define WRITABLE (PROT_READ | PROT_WRITE)

/* ---- Mappings ---- */

static char *map(void *addr, size_t pages, int flags, int fd)
{
    char *mapping = mmap(addr, pages * PAGE, WRITABLE, flags | (fd < 0 ? MAP_ANON : 0), fd, 0);
    CHECK(mapping != MAP_FAILED);
    return mapping;
}

/* The middle one of three. */
static char *private_page(void)
{
    return map(NULL, 3, MAP_PRIVATE, -1) + PAGE;
}

static char *shared_page(void)
{
    return map(NULL, 1, MAP_SHARED, -1);
}

static int file;

static char *file_page(void)
{
    FILE *stream = tmpfile();
    CHECK(stream != NULL);
    file = fileno(stream);
    CHECK_OK(ftruncate(file, (off_t)PAGE));
    return map(NULL, 1, MAP_SHARED, file);
}

/* NOLINTBEGIN(readability-non-const-parameter): the table gives the type */

static bool unmap(char *page)
{
    CHECK_OK(munmap(page - PAGE, PAGE + 1)); /* the kernel rounds that up */
    return true;
}

static bool unmap_one(char *page)
{
    CHECK_OK(munmap(page, PAGE));
    return true;
}

static bool map_over(char *page)
{
    return map(page, 1, MAP_PRIVATE | MAP_FIXED, -1) == page;
}

static bool truncate_file(char *page)
{
    (void)page;
    CHECK_OK(ftruncate(file, 0));
    return true;
}

static bool unmap_raw(char *page)
{
    CHECK_OK(syscall(SYS_munmap, page, PAGE));
    return true;
}

static bool advise(char *page, int advice)
{
    const int rc = madvise(page, PAGE, advice);
    CHECK(rc == 0 || errno == EINVAL);
    return rc == 0;
}

static bool advise_dontneed(char *page)
{
    return advise(page, MADV_DONTNEED);
}

static bool advise_free(char *page)
{
    return advise(page, MADV_FREE);
}

#ifdef __linux__
static bool advise_dontneed_locked(char *page)
{
    return advise(page, 24);
}

static bool advise_remove(char *page)
{
    return advise(page, MADV_REMOVE);
}

static bool advise_guard(char *page)
{
    return advise(page, 102);
}

/* The third page is in the way, so it cannot grow in place. */
static bool remap_away(char *page)
{
    char *moved = mremap(page, PAGE, 2 * PAGE, MREMAP_MAYMOVE);
    CHECK(moved != MAP_FAILED && moved != page);
    return true;
}

static bool remap_keeping(char *page)
{
    const int dont_unmap = 4;
    return mremap(page, PAGE, PAGE, MREMAP_MAYMOVE | dont_unmap, NULL) != MAP_FAILED;
}

static bool remap_smaller(char *page)
{
    CHECK(mremap(page - PAGE, 3 * PAGE, PAGE, 0) == page - PAGE);
    return true;
}

static bool remap_onto(char *page)
{
    CHECK(mremap(shared_page(), PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page) == page);
    return true;
}

static char *break_page(void)
{
    char *start = sbrk((intptr_t)(4 * PAGE));
    return start == MAP_FAILED ? NULL : start + 2 * PAGE - (uintptr_t)start % PAGE;
}

static bool lower_by_sbrk(char *page)
{
    CHECK(sbrk(page - (char *)sbrk(0)) != MAP_FAILED);
    return true;
}

static bool lower_by_brk(char *page)
{
    CHECK_OK(brk(page));
    return true;
}
#define ON_LINUX(function) function
#else
#define ON_LINUX(function) NULL
#endif

/* ---- System V segments ---- */

static char *attach(char *addr, int flags)
{
    const int id = shmget(IPC_PRIVATE, 2 * PAGE, 0600);
    if (id < 0)
        return NULL;
    char *segment = shmat(id, addr, flags);
    CHECK_OK(shmctl(id, IPC_RMID, NULL));
    CHECK(segment != MAP_FAILED);
    return segment;
}

static char *segment_page(void)
{
    char *segment = attach(NULL, 0);
    return segment == NULL ? NULL : segment + PAGE;
}

static bool detach(char *page)
{
    CHECK_OK(shmdt(page - PAGE));
    return true;
}

static bool attach_over(char *page)
{
    return attach(page - PAGE, SHM_REMAP) != NULL;
}

/* ---- The allocator ---- */

enum {
    SMALL = 100 * KIB /* below what glibc maps on its own */
};

static char *blocks[16];

static char *large_block(void)
{
    blocks[0] = malloc(40 * MIB);
    CHECK(blocks[0] != NULL);
    return blocks[0] + 39 * MIB;
}

/* The hole takes later allocations, which would otherwise pin the top of the heap. */
static char *small_blocks(void)
{
    void *volatile hole = malloc(SMALL);
    for (size_t i = 0; i < COUNT(blocks); i++) {
        blocks[i] = malloc(SMALL);
        CHECK(blocks[i] != NULL);
    }
    free(hole);
    return blocks[COUNT(blocks) / 2] + SMALL / 4;
}

static void *allocate_small_blocks(void *arg)
{
    (void)arg;
    return small_blocks();
}

static char *arena_blocks(void)
{
    pthread_t thread;
    void *bytes = NULL;
    CHECK_OK(pthread_create(&thread, NULL, allocate_small_blocks, NULL));
    CHECK_OK(pthread_join(thread, &bytes));
    return bytes;
}

static bool free_all(char *bytes)
{
    (void)bytes;
    for (size_t i = COUNT(blocks); i-- > 0;)
        free(blocks[i]);
    return true;
}

static bool shrink_block(char *bytes)
{
    (void)bytes;
    blocks[0] = realloc(blocks[0], MIB);
    return true;
}

/* Grows it until it moves. */
static bool move_block(char *bytes)
{
    (void)bytes;
    const uintptr_t before = (uintptr_t)blocks[0];
    for (size_t count = 64; (uintptr_t)blocks[0] == before; count *= 2) {
        blocks[0] = reallocarray(blocks[0], count, MIB);
        CHECK(blocks[0] != NULL);
    }
    return true;
}

#ifdef __GLIBC__
#include <malloc.h>

static bool free_and_trim(char *bytes)
{
    (void)bytes;
    free(blocks[COUNT(blocks) / 2]);
    CHECK_EQ(malloc_trim(0), 1);
    return true;
}
#define ON_GLIBC(function) function
#else
#define ON_GLIBC(function) NULL
#endif

/* ---- The C library's own mappings ---- */

static struct {
    pthread_t id;
    sem_t started, may_end;
    char *bytes;
} thread;

static void *lend_stack(void *arg)
{
    char bytes[256 * KIB];
    thread.bytes = bytes + sizeof bytes / 2;
    CHECK_OK(sem_post(&thread.started));
    CHECK_OK(sem_wait(&thread.may_end));
    thread.bytes = NULL;
    return arg;
}

static char *stack_bytes(void)
{
    pthread_attr_t attr;
    CHECK_OK(sem_init(&thread.started, 0, 0));
    CHECK_OK(sem_init(&thread.may_end, 0, 0));
    CHECK_OK(pthread_attr_init(&attr));
    CHECK_OK(pthread_attr_setstacksize(&attr, 64 * MIB)); /* more than glibc keeps for reuse */
    CHECK_OK(pthread_create(&thread.id, &attr, lend_stack, NULL));
    CHECK_OK(pthread_attr_destroy(&attr));
    CHECK_OK(sem_wait(&thread.started));
    return thread.bytes;
}

static bool end_thread(char *bytes)
{
    (void)bytes;
    CHECK_OK(sem_post(&thread.may_end));
    CHECK_OK(pthread_join(thread.id, NULL));
    return true;
}

static void *plugin;

static char *plugin_bytes(void)
{
    plugin = dlopen(PLUGIN, RTLD_NOW);
    CHECK(plugin != NULL);
    char *buffer = dlsym(plugin, "plugin_buffer");
    CHECK(buffer != NULL);
    return buffer + 128 * KIB;
}

static bool unload(char *bytes)
{
    (void)bytes;
    CHECK_OK(dlclose(plugin));
    return true;
}

/* NOLINTEND(readability-non-const-parameter) */

/* clang-format off */
const struct way ways[] = {
    /*                                                                                    uffd      hooks     manual */
    {"`munmap`",                        private_page,         unmap,                     {REPORTED, REPORTED, BLIND}, false},
    {"`mmap` with `MAP_FIXED` over it", private_page,         map_over,                  {REPORTED, REPORTED, BLIND}, false},
    {"`mremap` moves it",               private_page,         ON_LINUX(remap_away),      {REPORTED, REPORTED, BLIND}, false},
    {"`mremap` with `MREMAP_DONTUNMAP`", private_page,        ON_LINUX(remap_keeping),   {REPORTED, REPORTED, BLIND}, false},
    {"`mremap` shrinks it",             private_page,         ON_LINUX(remap_smaller),   {REPORTED, REPORTED, BLIND}, false},
    {"`mremap` onto it",                private_page,         ON_LINUX(remap_onto),      {REPORTED, REPORTED, BLIND}, false},
    {"`MADV_DONTNEED`",                 private_page,         advise_dontneed,           {REPORTED, REPORTED, BLIND}, false},
    {"`MADV_DONTNEED_LOCKED`",          private_page,   ON_LINUX(advise_dontneed_locked), {REPORTED, REPORTED, BLIND}, false},
    {"`MADV_FREE`",                     private_page,         advise_free,               {REPORTED, REPORTED, BLIND}, true},
    {"`MADV_GUARD_INSTALL`",            private_page,         ON_LINUX(advise_guard),    {BLIND,    REPORTED, BLIND}, false},
    {"`MADV_REMOVE` of shared memory",  shared_page,          ON_LINUX(advise_remove),   {REFUSED,  REPORTED, BLIND}, false},
    {"`munmap` of a file",              file_page,            unmap_one,                 {REFUSED,  REPORTED, BLIND}, false},
    {"a mapped file is truncated",      file_page,            truncate_file,             {REFUSED,  BLIND,    BLIND}, false},
    {"`shmdt`",                         segment_page,         detach,                    {REFUSED,  REPORTED, BLIND}, false},
    {"`shmat` with `SHM_REMAP` over it", private_page,        attach_over,               {BLIND,    REPORTED, BLIND}, false},
    {"`brk`",                           ON_LINUX(break_page), ON_LINUX(lower_by_brk),    {REPORTED, REPORTED, BLIND}, false},
    {"`sbrk`",                          ON_LINUX(break_page), ON_LINUX(lower_by_sbrk),   {REPORTED, REPORTED, BLIND}, false},
    {"`free` of a large block",         large_block,          free_all,                  {REPORTED, REPORTED, BLIND}, false},
    {"`realloc` moves a large block",   large_block,          move_block,                {REPORTED, REPORTED, BLIND}, false},
    {"`realloc` shrinks a large block", large_block,          shrink_block,              {REPORTED, REPORTED, BLIND}, false},
    {"`free` trims the heap",           small_blocks,         free_all,                  {REPORTED, REPORTED, BLIND}, false},
    {"`free` trims a thread's arena",   arena_blocks,         free_all,                  {REPORTED, REPORTED, BLIND}, false},
    {"`free`, then `malloc_trim`",      small_blocks,         ON_GLIBC(free_and_trim),   {REPORTED, REPORTED, BLIND}, false},
    {"a raw system call",               private_page,         unmap_raw,                 {REPORTED, BLIND,    BLIND}, false},
    {"a thread's stack, when it ends",  stack_bytes,          end_thread,                {REPORTED, BLIND,    BLIND}, false},
    {"`dlclose`, for static buffers",   plugin_bytes,         unload,                    {REPORTED, BLIND,    BLIND}, false},
};
/* clang-format on */

const size_t way_count = COUNT(ways);
