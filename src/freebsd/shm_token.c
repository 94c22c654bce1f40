/* Tokens: proofs of life for an OS whose shared memory has no locks. */
#include "freebsd/shm_token.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void fabosd__unique_path(char path[FABOSD__SHM_PATH_SIZE], const char *kind)
{
    static atomic_uint serial;
    (void)snprintf(path, FABOSD__SHM_PATH_SIZE, "/" FABOSD__SHM_HELPER_PREFIX "%s-%x-%x-%llx", kind,
                   (unsigned)getpid(), atomic_fetch_add(&serial, 1),
                   (unsigned long long)fabosd_clock_ns());
}

int fabosd__shm_grow(int fd, off_t length)
{
    const int rc = fabosd__check(ftruncate(fd, length));
    return rc == -ENOMEM ? -ENOSPC : rc;
}

static int count_mappings(int fd)
{
    struct stat status;
    return fstat(fd, &status) != 0 ? fabosd__errno() : status.st_nlink > 1;
}

/* The note goes in last: until then the token, mapped or not, proves nothing. */
static int finish_token(void *addr, int fd, const char *note)
{
    if (minherit(addr, fabosd_page_size(), INHERIT_NONE) != 0)
        return fabosd__errno();
    const int mapped = count_mappings(fd);
    if (mapped <= 0)
        return mapped < 0 ? mapped : -ENOTSUP;
    return fabosd__shm_write(fd, note, strlen(note), 0);
}

static int map_token(void **out, int fd, mode_t mode, const char *note)
{
    const size_t page = fabosd_page_size();
    int rc = fchmod(fd, mode) != 0 ? fabosd__errno() : fabosd__shm_grow(fd, (off_t)page);
    if (rc != 0)
        return rc;
    /* The count is not documented, so see both of its values before relying on it. */
    const int before = count_mappings(fd);
    if (before != 0)
        return before < 0 ? before : -ENOTSUP;
    void *addr = mmap(NULL, page, PROT_READ, MAP_SHARED, fd, 0);
    if (addr == MAP_FAILED)
        return fabosd__errno();
    rc = finish_token(addr, fd, note);
    if (rc == 0)
        *out = addr;
    else
        fabosd__token_unmap(addr);
    return rc;
}

int fabosd__token_make(void **addr, const char *token, mode_t mode, const char *note)
{
    const int fd = shm_open(token, O_RDWR | O_CREAT | O_EXCL, 0600);
    if (fd < 0)
        return fabosd__errno();
    const int rc = map_token(addr, fd, mode, note);
    if (rc != 0)
        (void)shm_unlink(token);
    (void)close(fd);
    return rc;
}

void fabosd__token_unmap(void *addr)
{
    (void)munmap(addr, fabosd_page_size());
}

static int probe(int fd, const char *path, uid_t uid, char note[FABOSD__SHM_PATH_SIZE])
{
    struct stat status;
    int rc = fabosd__shm_read(fd, note, FABOSD__SHM_PATH_SIZE - 1, 0);
    note[FABOSD__SHM_PATH_SIZE - 1] = '\0';
    if (rc != 0)
        return rc == -ERANGE ? -ENOTSUP : rc;
    if (fstat(fd, &status) != 0)
        return fabosd__errno();
    if (note[0] == '\0' || (uid != (uid_t)-1 && status.st_uid != uid))
        return -ENOTSUP;
    /* A maker removes the name before the mapping, so this tells a withdrawal from a death. */
    return status.st_nlink > 1 ? 1 : fabosd__shm_check_name(path, fd);
}

int fabosd__token_lives(const char *path, uid_t uid, char note[FABOSD__SHM_PATH_SIZE])
{
    const int fd = fabosd__shm_open_existing(path, false);
    if (fd < 0)
        return fd == -EACCES ? -ENOTSUP : fd;
    const int rc = probe(fd, path, uid, note);
    (void)close(fd);
    return rc;
}
