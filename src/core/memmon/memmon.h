/* The monitor's calls for the library's own registration cache. Its look-up goes like this:
 *
 *   hit       find the entry and take a reference; fabosd__memmon_is_quiet() for its range and
 *             lanes; only then see that no report has dropped the entry
 *   in doubt  under the cache's lock, fabosd_memmon_drain_range(), whose answer decides
 *   miss      under that lock, the same drain; fabosd__memmon_watch_in_lanes(); pin
 *
 * The handle needs FABOSD_MEMMON_BY_RANGE, or else any release in flight puts all ranges in doubt.
 */
#ifndef FABOSD_CORE_MEMMON_MEMMON_H
#define FABOSD_CORE_MEMMON_MEMMON_H

#include <fabosd.h>

/* As fabosd_memmon_watch(). It also gives the watch's lanes (see sys.h), which never change. */
int fabosd__memmon_watch_in_lanes(struct fabosd_memmon *mon, const void *addr, size_t size,
                                  uint32_t *lanes);

/* Whether every release of a watched range so far has been through a drain's callback, which has
 * returned. False means that one is in flight or unreported, that the handle is far behind, or that
 * a drain would fail.
 *
 * It takes no lock and writes nothing. On hooks it makes no system call. On uffd it makes one for
 * each lane, and a watch has several only if it joins memory that was first watched apart. */
bool fabosd__memmon_is_quiet(const struct fabosd_memmon *mon, const void *addr, size_t size,
                             uint32_t lanes);

#endif
