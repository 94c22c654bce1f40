/* Plain mappings, for the core and the OS files. Ranges are whole pages. */
#ifndef FABOSD_CORE_PAGES_MAP_H
#define FABOSD_CORE_PAGES_MAP_H

#include <stddef.h>

/* Maps private anonymous memory at a multiple of `alignment`, which is a page or more. */
int fabosd__map_aligned(void **out, size_t size, size_t alignment, int protection);

/* Faults in fresh pages by writing a zero to each. */
void fabosd__touch(void *addr, size_t size);

#endif
