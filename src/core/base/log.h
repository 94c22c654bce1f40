/* Diagnostics and settings, for every layer of the library. */
#ifndef FABOSD_CORE_LOG_H
#define FABOSD_CORE_LOG_H

#include "core/base/util.h"

/* Logs a line, followed by the text of `rc` unless that is 0. Bytes that are not printable ASCII
 * are escaped. Keeps errno and returns `rc`. */
int fabosd__log(enum fabosd_log_level level, int rc, const char *format, ...) FABOSD__PRINTF(3, 4);

enum fabosd__setting {
    FABOSD__SETTING_LOG,          /* choices in the order of enum fabosd_log_level, after "off" */
    FABOSD__SETTING_POLL_BACKEND, /* in the order of enum fabosd_poll_backend */
    FABOSD__SETTING_MEMMON_UFFD,  /* three-way */
    FABOSD__SETTING_MEMMON_HOOKS  /* three-way */
};

/* The choices of a three-way setting. */
enum fabosd__three_way {
    FABOSD__AUTO,
    FABOSD__OFF,
    FABOSD__ON
};

/* Returns the position of the setting's value among its choices, or -EINVAL. */
int fabosd__setting_choice(enum fabosd__setting id);

/* Logs that the setting's value is none of its choices. Returns -EINVAL. */
int fabosd__log_bad_setting(enum fabosd__setting id);

#endif
