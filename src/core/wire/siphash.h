/* A keyed hash whose values nobody can predict or make collide without the key. */
#ifndef FABOSD_CORE_WIRE_SIPHASH_H
#define FABOSD_CORE_WIRE_SIPHASH_H

#include <stddef.h>
#include <stdint.h>

/* SipHash-2-4 of `count` words, each standing for its 8 little-endian bytes. */
uint64_t fabosd__siphash(const uint64_t key[2], const uint64_t *words, size_t count);

#endif
