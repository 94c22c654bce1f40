/* The machine's shared memory objects, seen behind the library's back. */
#ifndef TEST_FREEBSD_SHM_OBJECTS_H
#define TEST_FREEBSD_SHM_OBJECTS_H

/* Calls `visit` with the name of each object that begins with `prefix`. Returns their number, or -1
 * if the kernel does not list them. */
int each_shm_object(const char *prefix, void (*visit)(const char *path) /* or NULL */);

#endif
