#include "support/faults.h"
#include "support/wrap.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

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

bool wrap_fails(const char *call, const char *path)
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

/* The sweep has wrappers of its own for these, which also note what is held. */
/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl*) */
/* clang-format off */
WRAP(void *, malloc, (size_t a), (a), NULL, NULL)
WRAP(void *, calloc, (size_t a, size_t b), (a, b), NULL, NULL)
WRAP(void *, realloc, (void *a, size_t b), (a, b), NULL, NULL)
WRAP(void *, opendir, (const char *a), (a), a, NULL)
WRAP64(void *, mmap, (void *a, size_t b, int c, int d, int e, off_t f), (a, b, c, d, e, f), NULL, MAP_FAILED)
WRAP(int, munmap, (void *a, size_t b), (a, b), NULL, -1)
WRAP(int, getifaddrs, (void *a), (a), NULL, -1)
WRAP(int, pthread_create, (pthread_t *a, const pthread_attr_t *b, void *(*c)(void *), void *d), (a, b, c, d), NULL, errno)
/* clang-format on */
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl*) */
