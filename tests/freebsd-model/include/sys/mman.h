#ifndef MODEL_SYS_MMAN_H
#define MODEL_SYS_MMAN_H

#include_next <sys/mman.h>

#define INHERIT_NONE 2

#define MAP_ALIGNMENT_SHIFT 24
#define MAP_ALIGNED(log2)   ((log2) << MAP_ALIGNMENT_SHIFT)

#define MINCORE_INCORE   0x1
#define MINCORE_SUPER    0x60
#define MINCORE_PSIND(i) (((i) << 5) & MINCORE_SUPER)

#define SHM_ANON                    ((char *)1)
#define SHM_RENAME_NOREPLACE        1
#define SHM_LARGEPAGE_ALLOC_DEFAULT 0

/* The two systems disagree on its parameters' types. */
#define mincore freebsd_mincore

int getpagesizes(size_t *sizes, int max);
int mincore(const void *addr, size_t size, void *states);
int minherit(void *addr, size_t size, int inheritance);
int shm_create_largepage(const char *path, int flags, int size_index, int policy, mode_t mode);
int shm_rename(const char *from, const char *to, int flags);

#endif
