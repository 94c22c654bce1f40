/* Mappings, and how many an object has.
 *
 * Each mapping of an object is made through an open file description of its own that locks one
 * byte. Linux keeps that description, and so the lock, exactly as long as the mapping: until it is
 * unmapped or its process exits or execs. Counting the locks counts the mappings. */
#include "model.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

/* NOLINTNEXTLINE(misc-no-recursion): Linux reports any lock of a range, not the first */
static int count_locks(int fd, off_t start, off_t end)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = start, .l_len = end - start};
    if (start == end || syscall(SYS_fcntl, fd, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
        return 0;
    return 1 + count_locks(fd, start, lock.l_start) + count_locks(fd, lock.l_start + 1, end);
}

int count_mappings(int fd)
{
    return count_locks(fd, 0, INT64_MAX);
}

static char *linux_mmap(void *addr, size_t size, int protection, int flags, int fd, off_t offset)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how syscall() returns an address */
    return (char *)syscall(SYS_mmap, addr, size, protection, flags, fd, offset);
}

/* Where the object cannot be opened again, the caller's descriptor prolongs the count. */
static void *map_counted(void *addr, size_t size, int protection, int flags, int fd, off_t offset)
{
    static atomic_uint serial;
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    const int own = open(path, (fcntl(fd, F_GETFL) & O_ACCMODE) | O_CLOEXEC);
    const int mapped_fd = own >= 0 ? own : fd;
    const struct flock lock = {
        .l_type = F_RDLCK, .l_start = (off_t)getpid() << 33 | (off_t)serial++ << 1, .l_len = 1};
    void *mapping = linux_mmap(addr, size, protection, flags, mapped_fd, offset);
    if (mapping != MAP_FAILED)
        MODELLED(syscall(SYS_fcntl, mapped_fd, F_OFD_SETLK, &lock) == 0);
    close_own(own);
    return mapping;
}

/* Reserves an aligned range of addresses. */
static char *find_room(size_t size, size_t alignment)
{
    char *start = linux_mmap(NULL, size + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (start == MAP_FAILED)
        return start;
    const size_t head = alignment - (uintptr_t)start % alignment;
    (void)munmap(start, head);
    (void)munmap(start + head + size, alignment - head);
    return start + head;
}

static void *map_large(size_t size, int protection, int flags, int fd, off_t offset)
{
    const int log2 = flags >> MAP_ALIGNMENT_SHIFT;
    const size_t alignment = log2 != 0 ? (size_t)1 << log2 % 64 : LARGE_PAGE;
    if (flags != (MAP_SHARED | MAP_ALIGNED(log2)) || log2 >= 64 ||
        (size | (size_t)offset | alignment) % LARGE_PAGE != 0) {
        errno = EINVAL;
        return MAP_FAILED;
    }
    char *room = find_room(size, alignment);
    if (room == MAP_FAILED)
        return room;
    return map_counted(room, size, protection, MAP_SHARED | MAP_FIXED, fd, offset);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
void *mmap(void *addr, size_t size, int protection, int flags, int fd, off_t offset)
{
    struct stat status;
    if (fd < 0 || !is_shm(fd, &status))
        return linux_mmap(addr, size, protection, flags, fd, offset);
    if (is_large(&status))
        return map_large(size, protection, flags, fd, offset);
    return map_counted(addr, size, protection, flags, fd, offset);
}

int minherit(void *addr, size_t size, int inheritance)
{
    MODELLED(inheritance == INHERIT_NONE);
    return madvise(addr, size, MADV_DONTFORK);
}

int getpagesizes(size_t *sizes, int max)
{
    const size_t all[] = {(size_t)getpagesize(), LARGE_PAGE};
    if (sizes == NULL)
        return max == 0 ? 2 : fail(EINVAL);
    if (max < 0)
        return fail(EINVAL);
    memcpy(sizes, all, MIN(max, 2) * sizeof *all);
    return MIN(max, 2);
}

static bool in_large_object(const void *addr)
{
    char directory[PATH_MAX];
    char line[PATH_MAX];
    bool found = false;
    machine_path(directory, "large", "");
    FILE *maps = open_text("/proc/self/maps");
    MODELLED(maps != NULL);
    while (!found && fgets(line, sizeof line, maps) != NULL) {
        char *dash = NULL;
        found = strtoul(line, &dash, 16) <= (uintptr_t)addr &&
                (uintptr_t)addr < strtoul(dash + 1, NULL, 16) && strstr(line, directory) != NULL;
    }
    (void)fclose(maps);
    return found;
}

/* Ordinary memory is never promoted. */
int mincore(const void *addr, size_t size, void *states)
{
    if (syscall(SYS_mincore, addr, size, states) != 0)
        return -1;
    if (in_large_object(addr))
        memset(states, MINCORE_INCORE | MINCORE_PSIND(1), howmany(size, (size_t)getpagesize()));
    return 0;
}
