/* Putting the test's process under limits. */
#ifndef TEST_CONDITIONS_LIMITS_H
#define TEST_CONDITIONS_LIMITS_H

#include "support/test.h"

/* Calls mlockall(2), after which at most `limit` bytes can be locked. Skips if it cannot. */
void lock_memory(int flags, size_t limit);

/* Returns the result of fabosd_pages_map(), and unmaps. */
int try_pages(size_t size, struct fabosd_pages_opts opts);

#endif
