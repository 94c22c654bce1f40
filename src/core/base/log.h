/* Diagnostics, for all of the library. */
#ifndef FABOSD_CORE_BASE_LOG_H
#define FABOSD_CORE_BASE_LOG_H

#include "core/base/settings.h"
#include "core/base/util.h"

/* Logs a line, followed by the text of `rc` unless that is 0. Bytes that are not printable ASCII
 * are escaped. Keeps errno and returns `rc`. */
int fabosd__log(enum fabosd_log_level level, int rc, const char *format, ...) FABOSD__PRINTF(3, 4);

/* Logs that the setting's value is none of its choices. Returns -EINVAL. */
int fabosd__log_bad_setting(enum fabosd__setting id);

#endif
