/* With support/wraps.c, every call of the core and ofi archives that can fail. */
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
WRAP(int, ppoll, (void *a, nfds_t b, const void *c, const void *d), (a, b, c, d), NULL, -1)
WRAP(int, nanosleep, (const void *a, void *b), (a, b), NULL, -1)
WRAP(int, kill, (pid_t a, int b), (a, b), NULL, -1)
WRAP(int, munlock, (const void *a, size_t b), (a, b), NULL, -1)
WRAP(int, sched_getcpu, (void), (), NULL, -1)
WRAP(int, sched_getaffinity, (pid_t a, size_t b, void *c), (a, b, c), NULL, -1)
WRAP(int, sched_setaffinity, (pid_t a, size_t b, const void *c), (a, b, c), NULL, -1)
WRAP(ssize_t, process_vm_readv, (pid_t a, void *b, long c, void *d, long e, long f), (a, b, c, d, e, f), NULL, -1)
WRAP(ssize_t, process_vm_writev, (pid_t a, void *b, long c, void *d, long e, long f), (a, b, c, d, e, f), NULL, -1)
#ifdef __GLIBC__
WRAP_TAKE(ssize_t, __getdelim, (char **a, size_t *b, int c, FILE *d), ((ledger_give((uintptr_t)*a, 1), a), b, c, d), -1, *a, 1)
#endif
#ifdef FREEBSD_MODEL
WRAP(int, cpuset_getaffinity, (int a, int b, int64_t c, size_t d, void *e), (a, b, c, d, e), NULL, -1)
WRAP(int, cpuset_setaffinity, (int a, int b, int64_t c, size_t d, void *e), (a, b, c, d, e), NULL, -1)
WRAP(int, cpuset_getdomain, (int a, int b, int64_t c, size_t d, void *e, int *f), (a, b, c, d, e, f), NULL, -1)
WRAP(int, cpuset_setdomain, (int a, int b, int64_t c, size_t d, void *e, int f), (a, b, c, d, e, f), NULL, -1)
WRAP(int, freebsd_mincore, (const void *a, size_t b, void *c), (a, b, c), NULL, -1)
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

struct words {
    long at[6];
};

/* Takes more words than some callers pass, as libc does. */
__attribute__((no_sanitize_address)) static struct words words_of(va_list rest, size_t count)
{
    struct words words = {{0}};
    for (size_t i = 0; i < count; i++)
        words.at[i] = va_arg(rest, long); /* NOLINT(clang-analyzer-valist.Uninitialized) */
    return words;
}

WRAP_BY_HAND(int, ioctl, int fd, unsigned long request, ...)
{
    va_list rest;
    va_start(rest, request);
    const struct words words = words_of(rest, 1);
    va_end(rest);
    return wrap_fails("ioctl", NULL) ? -1 : __real_ioctl(fd, request, words.at[0]);
}

WRAP_BY_HAND(int, prctl, int option, ...)
{
    va_list rest;
    va_start(rest, option);
    const struct words words = words_of(rest, 4);
    va_end(rest);
    const long *at = words.at;
    return wrap_fails("prctl", NULL) ? -1 : __real_prctl(option, at[0], at[1], at[2], at[3]);
}

/* From 424 on, the numbers are the same on all machines that run the tests. */
static const char *name_of(long number)
{
    return number == 426 ? "io_uring_enter" : number == 441 ? "epoll_pwait2" : "syscall";
}

WRAP_BY_HAND(long, syscall, long number, ...)
{
    va_list rest;
    va_start(rest, number);
    const struct words words = words_of(rest, 6);
    va_end(rest);
    const long *at = words.at;
    if (number != SYS_gettid && wrap_fails(name_of(number), NULL))
        return -1;
    return __real_syscall(number, at[0], at[1], at[2], at[3], at[4], at[5]);
}

/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl*) */
