/* Diagnostics and settings. Part of <fabosd.h>. */
#ifndef FABOSD_LOG_H
#define FABOSD_LOG_H

enum fabosd_log_level {
    FABOSD_LOG_ERROR = 1,
    FABOSD_LOG_WARN,
    FABOSD_LOG_INFO, /* among others: each fallback, with its cause */
    FABOSD_LOG_DEBUG
};

struct fabosd_logger {
    /* Runs on the thread of the call that logs, so on several at once, and must not call fabosd.
     * The message is one line of printable ASCII without a line end. */
    void (*write)(void *arg, enum fabosd_log_level level, const char *message);
    void *arg;
    enum fabosd_log_level level; /* the most detailed level wanted; 0 means FABOSD_LOG_WARN */
};

/* Sends diagnostics to `logger`, which is not copied: it must stay valid and unchanged until it has
 * been replaced and the calls running by then have returned. NULL restores the default, which is
 * silent unless FABOSD_LOG asks for stderr. */
void fabosd_log_set(const struct fabosd_logger *logger /* or NULL */);

/* An environment variable that the library reads. Letter case and blanks around a value do not
 * matter. Where the choices are "auto|off|on", a negative number, 0 and a positive number stand for
 * them. Set-uid programs ignore them all. */
struct fabosd_setting {
    const char *name;
    const char *choices; /* "auto|poll|epoll|kqueue" */
    const char *default_value;
    const char *help;
    const char *value; /* as it stands in the environment, or NULL */
    bool valid;        /* false if `value` is none of the choices */
};

/* Describes the setting at `index`, counted from 0; -ENOENT past the last. */
int fabosd_setting_at(struct fabosd_setting *out, int index);

#endif
