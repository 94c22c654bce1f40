#include "memmon/kernel.h"
#include "linux/abi.h"
#include "support/test.h"

#include <fcntl.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

/* An ioctl's type and number. */
enum {
    PROCMAP_QUERY_ID = 'f' << 8 | 17,
    REGISTER_ID = 0xAA00,
    WRITEPROTECT_ID = 0xAA06
};

atomic_bool probe_is_blind, reader_is_held;
atomic_int ioctl_count;
void (*before_register)(void);

static int refusal(unsigned long id)
{
    ioctl_count++;
    if (id == REGISTER_ID && before_register != NULL) {
        void (*const hook)(void) = before_register;
        before_register = NULL;
        hook();
    }
    if (id == PROCMAP_QUERY_ID && strcmp(test_variant(), "text") == 0)
        return ENOTTY;
    return id == WRITEPROTECT_ID && probe_is_blind ? EINVAL : 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
long __real_syscall(long number, ...);

long __wrap_syscall(long number, ...)
{
    long arg[5] = {0};
    const bool unary = number == SYS_userfaultfd || number == SYS_close;
    const size_t count = unary ? 1 : number == SYS_ppoll || number == SYS_mremap ? 5 : 3;
    if (count == 3 && number != SYS_ioctl && number != SYS_read) /* CHECK() cannot run at exit */
        test_fail(__FILE__, __LINE__, "a system call that is not known here");
    va_list args;
    va_start(args, number);
    for (size_t i = 0; i < count; i++)
        arg[i] = va_arg(args, long);
    va_end(args);

    while (number == SYS_read && reader_is_held)
        (void)sched_yield();
    const int error = number == SYS_ioctl ? refusal((unsigned long)arg[1] & 0xffff) : 0;
    if (error == 0)
        return __real_syscall(number, arg[0], arg[1], arg[2], arg[3], arg[4]);
    errno = error;
    return -1;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static int open_other(void)
{
    const int fd = (int)syscall(SYS_userfaultfd, (long)(O_CLOEXEC | FABOSD__UFFD_USER_MODE_ONLY));
    CHECK(fd >= 0);
    CHECK_OK(syscall(SYS_ioctl, (long)fd, (unsigned long)FABOSD__UFFDIO_API,
                     &(struct fabosd__uffdio_api){.api = FABOSD__UFFD_API}));
    return fd;
}

static long register_missing(int fd, const char *addr, size_t size)
{
    struct fabosd__uffdio_register range = {.start = (uintptr_t)addr, .len = size, .mode = 1};
    return syscall(SYS_ioctl, (long)fd, (unsigned long)FABOSD__UFFDIO_REGISTER, &range);
}

int register_elsewhere(const char *addr, size_t size)
{
    const int fd = open_other();
    CHECK_OK(register_missing(fd, addr, size));
    return fd;
}

bool is_taken(const char *page)
{
    const int fd = open_other();
    const bool taken = register_missing(fd, page, fabosd_page_size()) != 0;
    CHECK(!taken || errno == EBUSY);
    CHECK_OK(close(fd));
    return taken;
}

void attach_segment(char *page)
{
    const int id = shmget(IPC_PRIVATE, fabosd_page_size(), 0600);
    CHECK(id >= 0);
    const void *attached = shmat(id, page, SHM_REMAP);
    CHECK_OK(shmctl(id, IPC_RMID, NULL));
    CHECK(attached == page);
}

int count_mappings(const void *addr, size_t size)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    CHECK(maps != NULL);
    int count = 0;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;)
        count += strtoull(line, NULL, 16) - (uintptr_t)addr < size;
    free(line);
    CHECK_OK(fclose(maps));
    return count;
}
