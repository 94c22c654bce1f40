#include "freebsd/freebsd.h"

#include <unistd.h>

bool fabosd__fits_in_memory(uint64_t size)
{
    const long memory = sysconf(_SC_PHYS_PAGES);
    return memory <= 0 || size / fabosd_page_size() <= (uint64_t)memory;
}
