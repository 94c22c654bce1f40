/* The lock bundle for a plain mutex. */
#include <fabosd.h>

static void lock_mutex(void *mutex)
{
    (void)pthread_mutex_lock(mutex);
}

static void unlock_mutex(void *mutex)
{
    (void)pthread_mutex_unlock(mutex);
}

struct fabosd_lock fabosd_lock_from_mutex(pthread_mutex_t *mutex)
{
    return (struct fabosd_lock){.lock = lock_mutex, .unlock = unlock_mutex, .arg = mutex};
}
