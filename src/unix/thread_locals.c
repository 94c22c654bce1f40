/* How much of a new thread's stack goes to thread-local data. Only glibc puts it there, and it has
 * no public call that tells the size. */
#include "core/base/sys.h"

#include <stdlib.h>

#ifdef __GLIBC__

#include <link.h>
#include <stdatomic.h>
#include <string.h>

static int add_module(struct dl_phdr_info *module, size_t size, void *arg)
{
    (void)size;
    size_t *total = arg;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        /* Alignment pads the module's block, and also both ends of the whole area. */
        if (module->dlpi_phdr[i].p_type == PT_TLS)
            *total += module->dlpi_phdr[i].p_memsz + 4 * module->dlpi_phdr[i].p_align;
    }
    return 0;
}

/* The room that the user told glibc to keep for libraries that are loaded later. */
static size_t tuned_reserve(void)
{
    static const char key[] = "glibc.rtld.optional_static_tls=";
    size_t reserve = 0;
    const char *at = fabosd__getenv("GLIBC_TUNABLES");
    while (at != NULL && (at = strstr(at, key)) != NULL) {
        at += sizeof key - 1;
        reserve = strtoul(at, NULL, 0);
    }
    return reserve;
}

size_t fabosd__thread_locals_on_stack(void)
{
    /* glibc fixes the size when the program starts, and counting takes the loader's lock. */
    static atomic_size_t known;
    size_t total = atomic_load(&known);
    if (total == 0) {
        total = tuned_reserve();
        (void)dl_iterate_phdr(add_module, &total);
        atomic_store(&known, total);
    }
    return total;
}

#else

size_t fabosd__thread_locals_on_stack(void)
{
    return 0;
}

#endif
