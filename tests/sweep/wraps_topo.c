/* The topo archive's calls into hwloc. The calls that hwloc makes are out of reach. */
#include "sweep/ledger.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl*) */
/* clang-format off */
WRAP_TAKE(int, hwloc_topology_init, (void **a), (a), -1, result == 0 ? *a : NULL, 1)
WRAP_GIVE(void, hwloc_topology_destroy, (void *a), (a), a)
WRAP_TAKE(void *, hwloc_bitmap_alloc, (void), (), NULL, result, 1)
WRAP_GIVE(void, hwloc_bitmap_free, (void *a), (a), a)
WRAP_TAKE(int, hwloc_distances_get_by_depth, (void *a, int b, unsigned *c, void **d, unsigned long e, unsigned long f), (a, b, c, d, e, f), -1, result == 0 && *c > 0 ? *d : NULL, 1)
WRAP_GIVE(void, hwloc_distances_release, (void *a, void *b), (a, b), b)
WRAP(void *, hwloc_backend_alloc, (void *a, void *b), (a, b), NULL, NULL)
WRAP(int, hwloc_bitmap_set, (void *a, unsigned b), (a, b), NULL, -1)
#pragma weak __real_hwloc_topology_allow /* hwloc 2.0 lacks it, and only FreeBSD's layer calls it */
WRAP(int, hwloc_topology_allow, (void *a, void *b, void *c, unsigned long d), (a, b, c, d), NULL, -1)
WRAP(int, hwloc_topology_load, (void *a), (a), NULL, -1)
WRAP(int, hwloc_topology_set_synthetic, (void *a, const char *b), (a, b), NULL, -1)
WRAP(int, hwloc_topology_set_xmlbuffer, (void *a, const char *b, int c), (a, b, c), NULL, -1)
/* clang-format on */
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,cert-dcl*) */
