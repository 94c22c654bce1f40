/* What libfabosd-hooks.so shares with every copy of the library in its process. Those copies may be
 * of any version, so this is a stored format: docs/memory-releases.md describes it, and a change
 * needs a new version number. Later hooks must go on answering requests for this one. */
#ifndef FABOSD_HOOKS_SHARED_H
#define FABOSD_HOOKS_SHARED_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* mmap(NULL, 0, PROT_NONE, MAP_PRIVATE, FABOSD__HOOKS_FD, version) returns the structure, if hooks
 * of that version are in effect, or NULL if they cannot work with the allocator. Every kernel
 * refuses that call. */
enum {
    FABOSD__HOOKS_FD = -0x66616273,
    FABOSD__HOOKS_VERSION = 1,
    FABOSD__HOOKS_ROUTES = 2, /* in place of the version, asks for the second structure below */
    FABOSD__HOOKS_RING = 4096
};

struct fabosd__hooks_release {
    _Alignas(8) _Atomic uint64_t first, last; /* both bytes are included */
};

/* Subscribers only read this. Release n is in ring[n % FABOSD__HOOKS_RING] if `begun` was seen
 * equal to `done` and above n, and has not passed n + FABOSD__HOOKS_RING since. */
struct fabosd__hooks {
    uint64_t version;
    _Alignas(8) _Atomic uint64_t begun, done;

    /* Has the next release of each part of a range put in the ring, before it takes effect.
     * Returns 0, -ENOMEM, or -ENOTSUP for an address of more than 48 bits. */
    int (*mark)(uintptr_t first, uintptr_t last);

    struct fabosd__hooks_release ring[FABOSD__HOOKS_RING];
};

/* The hooks of release 1.0.0 lack this. */
struct fabosd__hooks_routes {
    uint64_t version;

    /* Has another value once calls may no longer reach the wrappers. It only reads memory. */
    uint64_t (*fingerprint)(void);
};

/* One layout on every machine, though i386 aligns a uint64_t to 4 bytes. */
_Static_assert(offsetof(struct fabosd__hooks, begun) == 8 &&
                   offsetof(struct fabosd__hooks, done) == 16 &&
                   offsetof(struct fabosd__hooks, mark) == 24 &&
                   offsetof(struct fabosd__hooks, ring) == 32 &&
                   sizeof(struct fabosd__hooks) == 32 + 4096 * 16,
               "the layout of version 1 has changed");

#endif
