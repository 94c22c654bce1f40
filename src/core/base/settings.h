/* The FABOSD_* environment variables. */
#ifndef FABOSD_CORE_BASE_SETTINGS_H
#define FABOSD_CORE_BASE_SETTINGS_H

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

#endif
