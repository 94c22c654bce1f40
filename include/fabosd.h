/* fabosd: the OS layer for fabric providers. This is the one header to include.
 *
 * These rules hold for every call unless its declaration says otherwise:
 *
 * Results   0 or a count, or -errno with the real cause. A feature that the OS lacks is -ENOSYS.
 *           Outputs change only on success, except diagnostics; a text buffer is empty after a
 *           failure. Pointers must be valid unless marked "or NULL".
 * Arguments What a call makes or describes comes first, as `out`; a handle that it acts on comes
 *           next, and options and diagnostics last. A result that may be NULL, and a buffer for
 *           text, events or received bytes, follow the handle or source instead. Bytes count in
 *           size_t, other things in int.
 * Options   Zero means default, and NULL means all defaults. An unknown flag is -EINVAL. Structs
 *           grow at their end, so initialise them with {0} or by field name.
 * Timeouts  Nanoseconds on the monotonic clock. Negative waits forever, 0 never blocks, and a
 *           timeout never fires early. Signals do not end a wait.
 * Threads   Any thread may make any call. Nothing may use a handle during or after its close.
 *           Do not cancel a thread inside a call.
 * Stack     A call needs at most 16 KiB, or 64 KiB in libfabosd-topo, besides its callbacks.
 * Handles   Each ends with a call named "close", which takes NULL too. Every descriptor is
 *           close-on-exec, and none is 0, 1 or 2. A forked child may close what it inherited
 *           without harm to the parent.
 */
#ifndef FABOSD_H
#define FABOSD_H

#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "fabosd/base.h"

#include "fabosd/cpuset.h"
#include "fabosd/log.h"
#include "fabosd/octets.h"
#include "fabosd/pages.h"
#include "fabosd/sync.h"

#include "fabosd/bind.h"
#include "fabosd/eventcount.h"
#include "fabosd/fds.h"
#include "fabosd/file.h"
#include "fabosd/netif.h"
#include "fabosd/numa.h"
#include "fabosd/peer.h"
#include "fabosd/pollset.h"
#include "fabosd/shm.h"
#include "fabosd/threads.h"
#include "fabosd/topo.h"

#include "fabosd/channel.h"
#include "fabosd/memmon.h"
#include "fabosd/wire.h"

#include "fabosd/regcache.h"

#ifdef __cplusplus
}
#endif

#endif
