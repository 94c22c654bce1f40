/* The definitions that the wrappers stand in front of. */
#ifndef FABOSD_HOOKS_NEXT_H
#define FABOSD_HOOKS_NEXT_H

#include <stdatomic.h>
#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))

typedef void any_function(void);

/* What a call of this name would reach without the hooks, or NULL. */
void *next_definition(const char *name);

/* Finds the next definition and stores it. If there is none, or dlsym() itself has called a
 * wrapper, it returns NULL with errno ENOMEM; otherwise it keeps errno. */
any_function *look_up(any_function *_Atomic *place, const char *name);

/* Defines next_NAME(), which returns a function of NAME's type, or NULL as above. dlsym() locks, so
 * it is called at load time, and by a wrapper only if that runs even earlier. */
#define DEFINE_NEXT(name)                                                                          \
    static any_function *_Atomic found_##name;                                                     \
    static inline __typeof__(name) *next_##name(void)                                              \
    {                                                                                              \
        any_function *found = atomic_load_explicit(&found_##name, memory_order_relaxed);           \
        return (__typeof__(name) *)(found != NULL ? found : look_up(&found_##name, #name));        \
    }                                                                                              \
    __attribute__((constructor)) static void find_##name(void)                                     \
    {                                                                                              \
        (void)next_##name();                                                                       \
    }

#define CALL_NEXT(name, failure, ...)                                                              \
    (next_##name() != NULL ? next_##name()(__VA_ARGS__) : (failure))

#endif
