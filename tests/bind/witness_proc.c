#include "bind/common.h"

#include <stdio.h>
#include <string.h>

void check_kernel_says(const char *list)
{
    char status[8192];
    char line[64];
    (void)snprintf(line, sizeof line, "Cpus_allowed_list:\t%s\n", list);
    CHECK(fabosd_file_read("/proc/thread-self", "status", status, sizeof status) > 0);
    CHECK(strstr(status, line) != NULL);
}
