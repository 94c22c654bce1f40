/* Formats diagnostics and hands them to the caller's logger, or to stderr. */
#include "core/base/log.h"
#include "core/base/message.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum {
    LINE_SIZE = 512
};

static _Atomic(const struct fabosd_logger *) installed;

void fabosd_log_set(const struct fabosd_logger *logger)
{
    atomic_store(&installed, logger);
}

static void write_stderr(void *arg, enum fabosd_log_level level, const char *message)
{
    static const char names[][6] = {"", "error", "warn", "info", "debug"};
    (void)arg;
    /* On an unbuffered stream, glibc's fprintf() takes 8 KiB of stack. */
    char line[LINE_SIZE * 4 + 16];
    (void)snprintf(line, sizeof line, "fabosd %s: %s\n", names[level], message);
    (void)fputs(line, stderr);
}

static void emit(const struct fabosd_logger *logger, enum fabosd_log_level level, const char *line)
{
    char safe[LINE_SIZE * 4];
    size_t length = 0;
    for (const unsigned char *byte = (const unsigned char *)line; *byte != '\0'; byte++) {
        if (*byte >= ' ' && *byte <= '~')
            safe[length++] = (char)*byte;
        else
            length += (size_t)snprintf(safe + length, sizeof safe - length, "\\x%02x", *byte);
    }
    safe[length] = '\0';
    logger->write(logger->arg, level, safe);
}

static void emit_bad_setting(const struct fabosd_logger *logger, enum fabosd__setting id)
{
    struct fabosd_setting setting;
    char line[LINE_SIZE];
    if (fabosd_setting_at(&setting, (int)id) != 0 || setting.value == NULL)
        return;
    (void)snprintf(line, sizeof line, "%s is \"%.100s\", but must be one of %s", setting.name,
                   setting.value, setting.choices);
    emit(logger, FABOSD_LOG_ERROR, line);
}

/* Finds the logger in force; false if it does not want this level. */
static bool find_logger(struct fabosd_logger *out, enum fabosd_log_level level)
{
    static atomic_flag complained = ATOMIC_FLAG_INIT;

    const struct fabosd_logger *logger = atomic_load(&installed);
    if (logger != NULL) {
        *out = *logger;
        return out->write != NULL && level <= (out->level != 0 ? out->level : FABOSD_LOG_WARN);
    }
    *out = (struct fabosd_logger){.write = write_stderr};
    const int wanted = fabosd__setting_choice(FABOSD__SETTING_LOG);
    if (wanted < 0 && !atomic_flag_test_and_set(&complained))
        emit_bad_setting(out, FABOSD__SETTING_LOG);
    return (int)level <= (wanted < 0 ? FABOSD_LOG_WARN : wanted);
}

int fabosd__log(enum fabosd_log_level level, int rc, const char *format, ...)
{
    const int saved_errno = errno;
    struct fabosd_logger logger;
    if (find_logger(&logger, level)) {
        char line[LINE_SIZE];
        va_list args;
        va_start(args, format);
        (void)vsnprintf(line, sizeof line - sizeof(struct fabosd__phrase) - 2, format, args);
        va_end(args);

        const size_t length = strlen(line);
        if (rc != 0)
            (void)snprintf(line + length, sizeof line - length, ": %s", fabosd__cause(rc).text);
        emit(&logger, level, line);
    }
    errno = saved_errno;
    return rc;
}

int fabosd__log_bad_setting(enum fabosd__setting id)
{
    struct fabosd_logger logger;
    if (find_logger(&logger, FABOSD_LOG_ERROR))
        emit_bad_setting(&logger, id);
    return -EINVAL;
}
