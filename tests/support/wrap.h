/* Defines wrappers for the linker's --wrap. fabosd_wrap() in CMakeLists.txt reads the names from
 * the lines that start with WRAP, whose arguments are: the result's type, the call, its parameters,
 * the same as arguments, its path or NULL, and what it returns when it fails. */
#ifndef TEST_WRAP_H
#define TEST_WRAP_H

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Returns whether the call is to fail, and then sets errno. */
bool wrap_fails(const char *call, const char *path);

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl*) */

#define DEFINE(symbol, type, call, parameters, arguments, path, failure)                           \
    type __real_##symbol parameters;                                                               \
    type __wrap_##symbol parameters                                                                \
    {                                                                                              \
        return wrap_fails(#call, path) ? (failure) : __real_##symbol arguments;                    \
    }
#define DEFINE_VARIADIC(symbol, first_type, call, last_type, wanted, path)                         \
    int __real_##symbol(first_type first, int second, ...);                                        \
    int __wrap_##symbol(first_type first, int second, ...)                                         \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, second);                                                                    \
        const last_type last = (wanted) ? va_arg(rest, last_type) : 0;                             \
        va_end(rest);                                                                              \
        return wrap_fails(#call, path) ? -1 : __real_##symbol(first, second, last);                \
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

/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl*) */

#endif
