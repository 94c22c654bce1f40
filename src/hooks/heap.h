/* The allocator's part. A block is reported when it is freed, so whatever the allocator does with
 * it later (trimming, purging, unmapping by calls that cannot be wrapped) needs no report. */
#ifndef FABOSD_HOOKS_HEAP_H
#define FABOSD_HOOKS_HEAP_H

#include <stdbool.h>

/* Starts to look at freed blocks. False if the allocator cannot tell their sizes. */
bool heap_start(void);

/* Announces that a block, or NULL, is about to be freed, moved or shrunk. */
void release_block(void *block);

#endif
