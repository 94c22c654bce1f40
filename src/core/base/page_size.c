#include <fabosd.h>

#include <unistd.h>

size_t fabosd_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}
