/* Binding the calling thread. */
#include <fabosd-ofi.h>
#include <fabosd.h>

int ofi_set_thread_affinity(const char *cpus)
{
    return fabosd_bind_string(cpus, FABOSD_BIND_BEST_EFFORT, NULL);
}
