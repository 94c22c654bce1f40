#include "memmon/kernel.h"
#include "support/test.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

/* An ioctl's type and number. */
enum {
    PROCMAP_QUERY_ID = 'f' << 8 | 17,
    REGISTER_ID = 0xAA00,
    WRITEPROTECT_ID = 0xAA06
};

atomic_bool probe_is_blind;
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
    CHECK(count != 3 || number == SYS_ioctl || number == SYS_read);
    va_list args;
    va_start(args, number);
    for (size_t i = 0; i < count; i++)
        arg[i] = va_arg(args, long);
    va_end(args);

    const int error = number == SYS_ioctl ? refusal((unsigned long)arg[1] & 0xffff) : 0;
    if (error == 0)
        return __real_syscall(number, arg[0], arg[1], arg[2], arg[3], arg[4]);
    errno = error;
    return -1;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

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
