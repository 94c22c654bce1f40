/* Shared memory objects, after posix_shm.c. They are files of Linux's /dev/shm underneath, but
 * macOS's are no files: they can be sized once, mapped and removed, and nothing else. */
#include "freebsd-model/kernel/model.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

#define FOLDER      "/dev/shm"
#define PSHMNAMLEN  31 /* with the leading "/" */
#define FILE_LENGTH (sizeof FOLDER + PSHMNAMLEN)

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */

bool is_shm(int fd, struct stat *status)
{
    struct stat folder;
    return syscall(SYS_fstat, fd, status) == 0 && S_ISREG(status->st_mode) &&
           stat(FOLDER, &folder) == 0 && status->st_dev == folder.st_dev;
}

static bool is_object(int fd)
{
    struct stat status;
    return is_shm(fd, &status);
}

static bool file_of(char file[FILE_LENGTH], const char *path)
{
    MODELLED(path[0] == '/');
    return snprintf(file, FILE_LENGTH, FOLDER "%s", path) < (int)FILE_LENGTH;
}

/* No umask applies, and the sticky bit is kept. */
int shm_open(const char *path, int flags, mode_t mode)
{
    char file[FILE_LENGTH];
    MODELLED(!(flags & O_TRUNC));
    if (!file_of(file, path))
        return fail(ENAMETOOLONG);
    const int fd = open(file, flags | O_CLOEXEC | O_NOFOLLOW, mode);
    if (fd >= 0 && (flags & O_EXCL))
        MODELLED(syscall(SYS_fchmod, fd, mode) == 0);
    return fd;
}

int shm_unlink(const char *path)
{
    char file[FILE_LENGTH];
    if (!file_of(file, path))
        return fail(EINVAL);
    return unlink(file) == 0 ? 0 : fail(errno == EPERM ? EACCES : errno);
}

int fstat(int fd, struct stat *status)
{
    if (!is_shm(fd, status))
        return (int)syscall(SYS_fstat, fd, status);
    *status = (struct stat){.st_mode = status->st_mode & ALLPERMS,
                            .st_uid = status->st_uid,
                            .st_gid = status->st_gid,
                            .st_size = status->st_size};
    return 0;
}

int ftruncate(int fd, off_t length)
{
    struct stat status;
    if (is_shm(fd, &status)) {
        const off_t page = getpagesize();
        if (status.st_size != 0)
            return fail(EINVAL);
        length = (length + page - 1) / page * page;
    }
    return (int)syscall(SYS_ftruncate, fd, length);
}

/* The error with which an object's mapping is refused, or 0. */
static int check_mapping(int fd, const struct stat *status, off_t end, int protection, int flags)
{
    if ((protection & PROT_WRITE) && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
        return EPERM;
    return !(flags & MAP_SHARED) || end > status->st_size ? EINVAL : 0;
}

void *mmap(void *addr, size_t size, int protection, int flags, int fd, off_t offset)
{
    struct stat status;
    const int error = !(flags & MAP_ANONYMOUS) && is_shm(fd, &status)
                          ? check_mapping(fd, &status, offset + (off_t)size, protection, flags)
                          : 0;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the system call returns an address */
    return (void *)(error != 0 ? fail(error)
                               : syscall(SYS_mmap, addr, size, protection, flags, fd, offset));
}

int fchmod(int fd, mode_t mode)
{
    return is_object(fd) ? fail(EINVAL) : (int)syscall(SYS_fchmod, fd, mode);
}

int fstatvfs(int fd, struct statvfs *space)
{
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return is_object(fd) ? fail(EINVAL) : statvfs(path, space);
}

ssize_t pread(int fd, void *buf, size_t size, off_t offset)
{
    return is_object(fd) ? fail(ESPIPE) : syscall(SYS_pread64, fd, buf, size, offset);
}

ssize_t pwrite(int fd, const void *buf, size_t size, off_t offset)
{
    return is_object(fd) ? fail(ESPIPE) : syscall(SYS_pwrite64, fd, buf, size, offset);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
