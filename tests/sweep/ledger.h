/* What the process holds: descriptors, and whatever a wrapper notes by its address. */
#ifndef TEST_LEDGER_H
#define TEST_LEDGER_H

#include "support/wrap.h"

#include <stdint.h>

/* Starts an empty ledger, and checks that all that was taken since has been given back. */
void ledger_open(void);
void ledger_check(void);

/* A mapping goes by its range, and may be given back in parts. Anything else is one byte long. */
void ledger_take(const char *call, uintptr_t start, size_t size);
void ledger_give(uintptr_t start, size_t size);

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl*) */

/* Like WRAP, for a call that hands out `handle`, an expression of its `result` and parameters.
 * An empty mapping is no system call, but a question to libfabosd-hooks.so. */
#define DEFINE_TAKE(symbol, type, call, parameters, arguments, failure, handle, size)              \
    type __real_##symbol parameters;                                                               \
    type __wrap_##symbol parameters                                                                \
    {                                                                                              \
        if ((size) != 0 && wrap_fails(#call, NULL))                                                \
            return failure;                                                                        \
        type result = __real_##symbol arguments;                                                   \
        ledger_take(#call, (uintptr_t)(handle), size);                                             \
        return result;                                                                             \
    }
#define WRAP_TAKE(type, call, ...) DEFINE_TAKE(call, type, call, __VA_ARGS__)
#ifdef __GLIBC__
#define WRAP64_TAKE(type, call, ...) DEFINE_TAKE(call##64, type, call, __VA_ARGS__)
#else
#define WRAP64_TAKE(type, call, ...) DEFINE_TAKE(call, type, call, __VA_ARGS__)
#endif

/* For a call that takes `handle` back, and does not fail. */
#define WRAP_GIVE(type, call, parameters, arguments, handle)                                       \
    type __real_##call parameters;                                                                 \
    type __wrap_##call parameters                                                                  \
    {                                                                                              \
        ledger_give((uintptr_t)(handle), 1);                                                       \
        return __real_##call arguments;                                                            \
    }

/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl*) */

#endif
