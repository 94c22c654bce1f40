#include "core/bind/sys.h"

#include <pthread_np.h>

int fabosd__thread_name(const char *name)
{
    pthread_set_name_np(pthread_self(), name);
    return 0;
}
