#include "support/faults.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static _Atomic(fault_hook *) current_hook;
static atomic_int seen;
/* Atomic, since a test may change the plan while another thread is in a wrapped call. */
static struct {
    _Atomic(const char *) call;
    atomic_int skip, times, error;
} plan;

static int follow_plan(const char *call, const char *path)
{
    (void)path;
    const char *wanted = plan.call;
    if (wanted != NULL && strcmp(wanted, call) != 0)
        return 0;
    const int turn = atomic_fetch_add(&seen, 1) - plan.skip;
    return turn >= 0 && (plan.times < 0 || turn < plan.times) ? plan.error : 0;
}

void fault_set_hook(fault_hook *hook)
{
    seen = 0;
    current_hook = hook;
}

void fault_fail(const char *call, int skip, int times, int error)
{
    current_hook = NULL;
    plan.call = call;
    plan.skip = skip;
    plan.times = times;
    plan.error = error;
    fault_set_hook(follow_plan);
}

void fault_count(const char *call)
{
    fault_fail(call, 0, 0, 0);
}

int fault_stop(void)
{
    current_hook = NULL;
    return seen;
}

/* Returns whether the call is to fail, and then sets errno. */
static bool fails(const char *call, const char *path)
{
    static _Thread_local bool in_hook;
    fault_hook *hook = current_hook;
    if (hook == NULL || in_hook)
        return false;
    const int saved_errno = errno;
    in_hook = true;
    const int error = hook(call, path);
    in_hook = false;
    if (hook != follow_plan)
        seen++;
    errno = error != 0 ? error : saved_errno;
    return error != 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl*) */

#define DEFINE(symbol, type, call, parameters, arguments, path, failure)                           \
    type __real_##symbol parameters;                                                               \
    type __wrap_##symbol parameters                                                                \
    {                                                                                              \
        return fails(#call, path) ? (failure) : __real_##symbol arguments;                         \
    }
#define DEFINE_VARIADIC(symbol, first_type, call, last_type, wanted, path)                         \
    int __real_##symbol(first_type first, int second, ...);                                        \
    int __wrap_##symbol(first_type first, int second, ...)                                         \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, second);                                                                    \
        const last_type last = (wanted) ? va_arg(rest, last_type) : 0;                             \
        va_end(rest);                                                                              \
        return fails(#call, path) ? -1 : __real_##symbol(first, second, last);                     \
    }

/* With 64-bit offsets, glibc gives some calls another symbol. */
#define WRAP(type, call, ...) DEFINE(call, type, call, __VA_ARGS__)
#ifdef __GLIBC__
#define WRAP64(type, call, ...)          DEFINE(call##64, type, call, __VA_ARGS__)
#define WRAP64_VARIADIC(type, call, ...) DEFINE_VARIADIC(call##64, type, call, __VA_ARGS__)
#else
#define WRAP64(type, call, ...)          DEFINE(call, type, call, __VA_ARGS__)
#define WRAP64_VARIADIC(type, call, ...) DEFINE_VARIADIC(call, type, call, __VA_ARGS__)
#endif

/* CMake reads the names from these lines. */
/* clang-format off */
WRAP(void *, malloc, (size_t a), (a), NULL, NULL)
WRAP(void *, calloc, (size_t a, size_t b), (a, b), NULL, NULL)
WRAP(void *, realloc, (void *a, size_t b), (a, b), NULL, NULL)
WRAP64_VARIADIC(const char *, open, unsigned, (second & O_ACCMODE) != O_RDONLY || (second & O_CREAT), first)
WRAP64_VARIADIC(int, fcntl, long, true, NULL)
WRAP(void *, opendir, (const char *a), (a), a, NULL)
WRAP(ssize_t, read, (int a, void *b, size_t c), (a, b, c), NULL, -1)
WRAP(ssize_t, write, (int a, const void *b, size_t c), (a, b, c), NULL, -1)
WRAP64(ssize_t, pread, (int a, void *b, size_t c, off_t d), (a, b, c, d), NULL, -1)
WRAP64(ssize_t, pwrite, (int a, const void *b, size_t c, off_t d), (a, b, c, d), NULL, -1)
WRAP64(int, fstat, (int a, struct stat *b), (a, b), NULL, -1)
WRAP(int, fchmod, (int a, mode_t b), (a, b), NULL, -1)
WRAP64(int, ftruncate, (int a, off_t b), (a, b), NULL, -1)
WRAP64(int, posix_fallocate, (int a, off_t b, off_t c), (a, b, c), NULL, errno)
WRAP(int, flock, (int a, int b), (a, b), NULL, -1)
WRAP(int, access, (const char *a, int b), (a, b), a, -1)
WRAP(int, linkat, (int a, const char *b, int c, const char *d, int e), (a, b, c, d, e), d, -1)
WRAP(int, unlink, (const char *a), (a), a, -1)
WRAP(int, shm_open, (const char *a, int b, mode_t c), (a, b, c), a, -1)
WRAP(int, shm_unlink, (const char *a), (a), a, -1)
WRAP64(void *, mmap, (void *a, size_t b, int c, int d, int e, off_t f), (a, b, c, d, e, f), NULL, MAP_FAILED)
WRAP(int, munmap, (void *a, size_t b), (a, b), NULL, -1)
WRAP(int, madvise, (void *a, size_t b, int c), (a, b, c), NULL, -1)
WRAP(int, mlock, (const void *a, size_t b), (a, b), NULL, -1)
WRAP(int, poll, (struct pollfd *a, nfds_t b, int c), (a, b, c), NULL, -1)
WRAP(ssize_t, sendmsg, (int a, const void *b, int c), (a, b, c), NULL, -1)
WRAP(ssize_t, recvmsg, (int a, void *b, int c), (a, b, c), NULL, -1)
WRAP(int, getifaddrs, (void *a), (a), NULL, -1)
WRAP(unsigned, if_nametoindex, (const char *a), (a), NULL, 0)
WRAP(int, pipe2, (int *a, int b), (a, b), NULL, -1)
WRAP(int, eventfd, (unsigned a, int b), (a, b), NULL, -1)
WRAP(int, pthread_create, (pthread_t *a, const pthread_attr_t *b, void *(*c)(void *), void *d), (a, b, c, d), NULL, errno)
#ifdef __linux__
WRAP(int, memfd_create, (const char *a, unsigned b), (a, b), NULL, -1)
WRAP(int, epoll_create1, (int a), (a), NULL, -1)
WRAP(int, epoll_ctl, (int a, int b, int c, void *d), (a, b, c, d), NULL, -1)
WRAP(int, epoll_wait, (int a, void *b, int c, int d), (a, b, c, d), NULL, -1)
#endif
#if defined(__FreeBSD__) || defined(FREEBSD_MODEL)
#include <sys/event.h>
/* The kernel has no way to fail the deletion of a filter that exists. */
WRAP(int, kevent, (int a, const struct kevent *b, int c, void *d, int e, const void *f), (a, b, c, d, e, f), NULL, c > 0 && b->flags == EV_DELETE ? __real_kevent(a, b, c, d, e, f) : -1)
WRAP(int, minherit, (void *a, size_t b, int c), (a, b, c), NULL, -1)
WRAP(int, shm_rename, (const char *a, const char *b, int c), (a, b, c), b, -1)
#endif
/* clang-format on */

/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl*) */
