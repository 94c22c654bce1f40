#ifndef MODEL_PTHREAD_NP_H
#define MODEL_PTHREAD_NP_H

#include <pthread.h>
#include <sys/cpuset.h>

int pthread_getthreadid_np(void);
void pthread_set_name_np(pthread_t thread, const char *name);
void pthread_get_name_np(pthread_t thread, char *name, size_t size);

#endif
