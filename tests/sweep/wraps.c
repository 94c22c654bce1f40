/* With support/wraps.c, every call of the core and ofi archives that can fail. Linux passes
 * variadic arguments as it does fixed ones, so those calls are declared with all they can take. */
#include "support/test.h"
#include "sweep/ledger.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

static size_t whole_pages(size_t size)
{
    const size_t page = fabosd_page_size();
    return (size + page - 1) / page * page;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl*) */
/* clang-format off */
WRAP_TAKE(void *, malloc, (size_t a), (a), NULL, result, 1)
WRAP_TAKE(void *, calloc, (size_t a, size_t b), (a, b), NULL, result, 1)
WRAP_TAKE(void *, realloc, (void *a, size_t b), ((ledger_give((uintptr_t)a, 1), a), b), NULL, result, 1)
WRAP_TAKE(char *, strdup, (const char *a), (a), NULL, result, 1)
WRAP_GIVE(void, free, (void *a), (a), a)
WRAP64_TAKE(void *, mmap, (void *a, size_t b, int c, int d, int e, off_t f), (a, b, c, d, e, f), MAP_FAILED, result != MAP_FAILED ? result : NULL, whole_pages(b))
WRAP_TAKE(void *, opendir, (const char *a), (a), NULL, result, 1)
WRAP_GIVE(int, closedir, (void *a), (a), a)
WRAP64_TAKE(FILE *, fopen, (const char *a, const char *b), (a, b), NULL, result, 1)
WRAP_GIVE(int, fclose, (FILE *a), (a), a)
WRAP_TAKE(ssize_t, getline, (char **a, size_t *b, FILE *c), ((ledger_give((uintptr_t)*a, 1), a), b, c), -1, *a, 1)
WRAP_TAKE(int, getifaddrs, (void **a), (a), -1, result == 0 ? *a : NULL, 1)
WRAP_GIVE(void, freeifaddrs, (void *a), (a), a)
WRAP_TAKE(int, pthread_create, (pthread_t *a, const void *b, void *(*c)(void *), void *d), (a, b, c, d), errno, result == 0 ? *a : 0, 1)
WRAP_GIVE(int, pthread_join, (pthread_t a, void **b), (a, b), a)
WRAP(int, pthread_attr_init, (void *a), (a), NULL, errno)
WRAP(int, pthread_condattr_init, (void *a), (a), NULL, errno)
WRAP(int, pthread_cond_init, (void *a, const void *b), (a, b), NULL, errno)
WRAP(int, pthread_mutex_init, (void *a, const void *b), (a, b), NULL, errno)
WRAP64(void *, readdir, (void *a), (a), NULL, NULL)
WRAP64(int, stat, (const char *a, void *b), (a, b), a, -1)
WRAP64(int, lstat, (const char *a, void *b), (a, b), a, -1)
WRAP64(int, fstatat, (int a, const char *b, void *c, int d), (a, b, c, d), b, -1)
WRAP64(int, fstatvfs, (int a, void *b), (a, b), NULL, -1)
WRAP(ssize_t, readlink, (const char *a, char *b, size_t c), (a, b, c), a, -1)
WRAP64(int, getrlimit, (int a, void *b), (a, b), NULL, -1)
WRAP(int, socket, (int a, int b, int c), (a, b, c), NULL, -1)
WRAP(int, bind, (int a, const void *b, socklen_t c), (a, b, c), NULL, -1)
WRAP(int, listen, (int a, int b), (a, b), NULL, -1)
WRAP(int, connect, (int a, const void *b, socklen_t c), (a, b, c), NULL, -1)
WRAP(int, accept4, (int a, void *b, void *c, int d), (a, b, c, d), NULL, -1)
WRAP(int, getsockname, (int a, void *b, void *c), (a, b, c), NULL, -1)
WRAP(int, getsockopt, (int a, int b, int c, void *d, void *e), (a, b, c, d, e), NULL, -1)
WRAP(int, setsockopt, (int a, int b, int c, const void *d, socklen_t e), (a, b, c, d, e), NULL, -1)
WRAP(int, ppoll, (void *a, nfds_t b, const void *c, const void *d), (a, b, c, d), NULL, -1)
WRAP(int, nanosleep, (const void *a, void *b), (a, b), NULL, -1)
WRAP(int, kill, (pid_t a, int b), (a, b), NULL, -1)
WRAP(int, msync, (void *a, size_t b, int c), (a, b, c), NULL, -1)
WRAP(int, mprotect, (void *a, size_t b, int c), (a, b, c), NULL, -1)
WRAP(int, munlock, (const void *a, size_t b), (a, b), NULL, -1)
WRAP(int, sched_getcpu, (void), (), NULL, -1)
WRAP(int, sched_getaffinity, (pid_t a, size_t b, void *c), (a, b, c), NULL, -1)
WRAP(int, sched_setaffinity, (pid_t a, size_t b, const void *c), (a, b, c), NULL, -1)
WRAP(ssize_t, process_vm_readv, (pid_t a, void *b, long c, void *d, long e, long f), (a, b, c, d, e, f), NULL, -1)
WRAP(ssize_t, process_vm_writev, (pid_t a, void *b, long c, void *d, long e, long f), (a, b, c, d, e, f), NULL, -1)
WRAP(int, ioctl, (int a, long b, void *c), (a, b, c), NULL, -1)
WRAP(int, prctl, (int a, long b, long c, long d, long e), (a, b, c, d, e), NULL, -1)
WRAP(int, getentropy, (void *a, size_t b), (a, b), NULL, -1)
WRAP(int, pthread_atfork, (void (*a)(void), void (*b)(void), void (*c)(void)), (a, b, c), NULL, errno)
#ifdef __GLIBC__
WRAP_TAKE(ssize_t, __getdelim, (char **a, size_t *b, int c, FILE *d), ((ledger_give((uintptr_t)*a, 1), a), b, c, d), -1, *a, 1)
#endif
#ifdef FREEBSD_MODEL
WRAP(int, cpuset_getaffinity, (int a, int b, int64_t c, size_t d, void *e), (a, b, c, d, e), NULL, -1)
WRAP(int, cpuset_setaffinity, (int a, int b, int64_t c, size_t d, void *e), (a, b, c, d, e), NULL, -1)
WRAP(int, cpuset_getdomain, (int a, int b, int64_t c, size_t d, void *e, int *f), (a, b, c, d, e, f), NULL, -1)
WRAP(int, cpuset_setdomain, (int a, int b, int64_t c, size_t d, void *e, int f), (a, b, c, d, e, f), NULL, -1)
WRAP(int, freebsd_mincore, (const void *a, size_t b, void *c), (a, b, c), NULL, -1)
WRAP(int, _umtx_op, (void *a, int b, long c, void *d, void *e), (a, b, c, d, e), NULL, -1)
WRAP(int, kqueuex, (unsigned a), (a), NULL, -1)
WRAP(int, shm_create_largepage, (const char *a, int b, int c, int d, mode_t e), (a, b, c, d, e), NULL, -1)
WRAP(int, sysctl, (const int *a, unsigned b, void *c, size_t *d, void *e, size_t f), (a, b, c, d, e, f), NULL, -1)
WRAP(int, sysctlbyname, (const char *a, void *b, size_t *c, void *d, size_t e), (a, b, c, d, e), NULL, -1)
WRAP(int, sysctlnametomib, (const char *a, int *b, size_t *c), (a, b, c), NULL, -1)
#else
WRAP(int, mincore, (void *a, size_t b, void *c), (a, b, c), NULL, -1)
#endif
/* clang-format on */

/* ---- Calls that need more than a line ---- */

#define WRAP_BY_HAND(type, call, ...)                                                              \
    type __real_##call(__VA_ARGS__);                                                               \
    type __wrap_##call(__VA_ARGS__)

/* These two take effect before they fail, so that a leak is always the library's. */
WRAP_BY_HAND(int, close, int fd)
{
    if (__real_close(fd) != 0 && errno == EBADF)
        test_fail(__FILE__, __LINE__, "only open descriptors are closed");
    return wrap_fails("close", NULL) ? -1 : 0;
}

WRAP_BY_HAND(int, munmap, void *addr, size_t size)
{
    ledger_give((uintptr_t)addr, whole_pages(size));
    return __real_munmap(addr, size) != 0 || wrap_fails("munmap", NULL) ? -1 : 0;
}

static const char *name_of(long number)
{
    switch (number) {
    case SYS_ioctl:
        return "ioctl";
    case SYS_io_setup:
    case SYS_io_submit:
    case SYS_io_destroy:
        return "aio"; /* one name, so that a lasting fault strikes them all */
    case 441:         /* on all machines that run the tests */
        return "epoll_pwait2";
    default:
        return "syscall";
    }
}

WRAP_BY_HAND(long, syscall, long number, long a, long b, long c, long d, long e, long f)
{
    if (number == SYS_close)
        return __wrap_close((int)a);
    if (number != SYS_gettid && wrap_fails(name_of(number), NULL))
        return -1;
    return __real_syscall(number, a, b, c, d, e, f);
}

/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl*) */
