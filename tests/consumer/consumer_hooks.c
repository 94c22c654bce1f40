/* Names no symbol of libfabosd-hooks.so, so it fails if the linker drops that library. */
#include <fabosd.h>

#include <stdio.h>

int main(void)
{
    const struct fabosd_memmon_opts opts = {.backend = FABOSD_MEMMON_HOOKS};
    struct fabosd_memmon *mon = NULL;
    if (fabosd_memmon_open(&mon, &opts) != 0)
        return 1;
    fabosd_memmon_close(mon);
    printf("hooks: ok\n");
    return 0;
}
