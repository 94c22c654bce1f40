#include <fabosd.h>

const char *fabosd_os_name(void)
{
    return FABOSD_OS_NAME;
}
