/* What the files of shared memory in src/freebsd share. */
#ifndef FABOSD_FREEBSD_SHM_TOKEN_H
#define FABOSD_FREEBSD_SHM_TOKEN_H

#include "core/shm/sys.h"
#include "freebsd/freebsd.h"

/* Grows shared memory, which books the swap: -ENOSPC where that is enforced and there is none. */
int fabosd__shm_grow(int fd, off_t length);

/* A token is a one-page shared memory object that only its maker maps, and that children do not
 * inherit. Its link count includes mappings, so it falls to 1 when the maker exits or execs. */

#define FABOSD__OWNER_PREFIX FABOSD__SHM_HELPER_PREFIX "owner-" /* then a segment's inode */
#define FABOSD__TURN_PREFIX  FABOSD__SHM_HELPER_PREFIX "turn-"  /* the same, and a number */

/* Makes and maps a token that holds the text `note`. -ENOTSUP if the link count does not rise. */
int fabosd__token_make(void **addr, const char *token, mode_t mode, const char *note);

void fabosd__token_unmap(void *addr);

/* Returns 1 if the token's maker lives, 0 if not, and -ENOENT if the token is gone. -ENOTSUP if it
 * proves nothing: it is unfinished, or (unless `uid` is -1) belongs to another user. */
int fabosd__token_lives(const char *path, uid_t uid, char note[FABOSD__SHM_PATH_SIZE]);

/* Writes a helper path that no other caller gets. */
void fabosd__unique_path(char path[FABOSD__SHM_PATH_SIZE], const char *kind);

#endif
