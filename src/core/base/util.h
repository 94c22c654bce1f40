/* Small helpers for all of the library. They are the same on every OS. */
#ifndef FABOSD_UTIL_H
#define FABOSD_UTIL_H

#include <fabosd.h>

#include <errno.h>

#define FABOSD__COUNT(array)        (sizeof(array) / sizeof((array)[0]))
#define FABOSD__PRINTF(text, first) __attribute__((format(printf, text, first)))

/* The error of the call that has just failed; always negative. */
static inline int fabosd__errno(void)
{
    const int rc = -errno;
    return rc < 0 ? rc : -EIO;
}

/* For calls that return -1 and set errno. */
static inline int fabosd__check(int result)
{
    return result < 0 ? fabosd__errno() : result;
}

/* Whether an error tells only of a lack of memory or descriptors. */
static inline bool fabosd__is_shortage(int rc)
{
    return rc == -ENOMEM || rc == -EMFILE || rc == -ENFILE;
}

static inline void *fabosd__pointer_to(uintptr_t address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static inline bool fabosd__is_power_of_two(size_t value)
{
    return value != 0 && (value & (value - 1)) == 0;
}

/* `unit` is a power of two. */
static inline int fabosd__round_up(size_t *out, size_t size, size_t unit)
{
    if (size > SIZE_MAX - (unit - 1))
        return -EOVERFLOW;
    *out = (size + (unit - 1)) & ~(unit - 1);
    return 0;
}

/* For the body of a loop that spins: leaves the core to its other hardware thread for a moment. */
static inline void fabosd__relax_cpu(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* A struct iovec has no const, even for bytes that are only read. */
static inline void *fabosd__for_iovec(const void *data)
{
    const union {
        const void *given;
        void *taken;
    } pointer = {data};
    return pointer.taken;
}

#endif
