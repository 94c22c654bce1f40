/* Diagnostics and settings. */
#include "core/base/log.h"
#include "base/scratch.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char heard[4096];

static void append(void *arg, enum fabosd_log_level level, const char *message)
{
    const size_t length = strlen(heard);
    CHECK(arg == heard);
    (void)snprintf(heard + length, sizeof heard - length, "%d%s;", level, message);
}

static void listen_up_to(enum fabosd_log_level level)
{
    static struct fabosd_logger logger;
    fabosd_log_set(NULL);
    logger = (struct fabosd_logger){.write = append, .arg = heard, .level = level};
    fabosd_log_set(&logger);
    heard[0] = '\0';
}

/* Logs once at each level, and returns what went to stderr. */
static const char *log_every_level(void)
{
    static char text[1024];
    const char *path = scratch_file(BYTES(""));
    const int file = open(path, O_WRONLY);
    const int saved = dup(STDERR_FILENO);
    CHECK(file >= 0 && saved >= 0 && dup2(file, STDERR_FILENO) >= 0);
    for (enum fabosd_log_level level = FABOSD_LOG_ERROR; level <= FABOSD_LOG_DEBUG; level++)
        fabosd__log(level, 0, "%c", 'a' + (int)level - 1);
    CHECK(dup2(saved, STDERR_FILENO) >= 0 && close(saved) == 0 && close(file) == 0);
    CHECK(fabosd_file_read(NULL, path, text, sizeof text) >= 0);
    return text;
}

TEST(logger_hears_up_to_its_level_in_place_of_stderr)
{
    static const char *const expected[] = {"1a;2b;", "1a;", "1a;2b;", "1a;2b;3c;", "1a;2b;3c;4d;"};
    CHECK_OK(setenv("FABOSD_LOG", "error", 1));
    for (size_t level = 0; level < COUNT(expected); level++) {
        listen_up_to((enum fabosd_log_level)level);
        CHECK_STR(log_every_level(), "");
        CHECK_STR(heard, expected[level]);
    }
    fabosd_log_set(NULL);
    CHECK_STR(log_every_level(), "fabosd error: a");
}

TEST(log_is_silent_by_default)
{
    CHECK_OK(unsetenv("FABOSD_LOG"));
    CHECK_STR(log_every_level(), "");
}

TEST(log_setting_picks_the_level_in_any_case)
{
    static const char *const rows[][2] = {
        {"", ""},
        {" ", ""},
        {"Off", ""},
        {"ERROR", "fabosd error: a"},
        {" warn\r\n", "fabosd error: a\nfabosd warn: b"},
        {"Info", "fabosd error: a\nfabosd warn: b\nfabosd info: c"},
        {"debug", "fabosd error: a\nfabosd warn: b\nfabosd info: c\nfabosd debug: d"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        CHECK_OK(setenv("FABOSD_LOG", rows[i][0], 1));
        CHECK_STR(log_every_level(), rows[i][1]);
    }
}

TEST(bad_log_setting_is_reported_by_name_once)
{
    CHECK_OK(setenv("FABOSD_LOG", "loud\033%s", 1));
    CHECK_STR(log_every_level(), "fabosd error: FABOSD_LOG is \"loud\\x1b%s\", but must be one of "
                                 "off|error|warn|info|debug\nfabosd error: a\nfabosd warn: b");
    CHECK_STR(log_every_level(), "fabosd error: a\nfabosd warn: b");
}

TEST(message_is_one_line_of_printable_ascii)
{
    char hostile[2000] = "";
    listen_up_to(FABOSD_LOG_WARN);
    fabosd__log(FABOSD_LOG_WARN, 0, "%s", "a\n\033[2J\x7f\xc3\xa9");
    CHECK_STR(heard, "2a\\x0a\\x1b[2J\\x7f\\xc3\\xa9;");

    listen_up_to(FABOSD_LOG_WARN);
    memset(hostile, '\n', sizeof hostile - 1);
    fabosd__log(FABOSD_LOG_WARN, -ENOENT, "%s", hostile);
    CHECK(strchr(heard, '\n') == NULL && strstr(heard, strerror(ENOENT)) != NULL);
}

static void spoil_errno(void *arg, enum fabosd_log_level level, const char *message)
{
    append(arg, level, message);
    errno = EIO;
}

TEST(logging_keeps_errno_and_returns_the_cause)
{
    static const struct fabosd_logger logger = {.write = spoil_errno, .arg = heard};
    fabosd_log_set(&logger);
    errno = EDOM;
    CHECK_EQ(fabosd__log(FABOSD_LOG_ERROR, -EPERM, "x"), -EPERM);
    CHECK_EQ(errno, EDOM);
    CHECK(strncmp(heard, "1x: ", 4) == 0 && strstr(heard, strerror(EPERM)) == heard + 4);
}

static bool is_valid_as(int index, const char *value)
{
    struct fabosd_setting setting;
    CHECK_OK(fabosd_setting_at(&setting, index));
    CHECK_OK(setenv(setting.name, value, 1));
    CHECK_OK(fabosd_setting_at(&setting, index));
    CHECK_STR(setting.value, value);
    return setting.valid;
}

TEST(every_setting_describes_itself_and_judges_its_value)
{
    struct fabosd_setting setting;
    int index = 0;
    for (; fabosd_setting_at(&setting, index) == 0; index++) {
        char near_miss[64];
        CHECK_OK(unsetenv(setting.name));
        CHECK_OK(fabosd_setting_at(&setting, index));
        CHECK(strncmp(setting.name, "FABOSD_", 7) == 0 && setting.help[0] != '\0');
        CHECK(setting.value == NULL && setting.valid);
        CHECK(is_valid_as(index, setting.default_value));
        CHECK(!is_valid_as(index, setting.choices));
        (void)snprintf(near_miss, sizeof near_miss, "%s x", setting.default_value);
        CHECK(!is_valid_as(index, near_miss));
        (void)snprintf(near_miss, sizeof near_miss, "%.1s", setting.default_value);
        CHECK(!is_valid_as(index, near_miss));
    }
    CHECK(index >= 2);
    CHECK_EQ(fabosd_setting_at(&setting, index), -ENOENT);
    CHECK_EQ(fabosd_setting_at(&setting, INT32_MAX), -ENOENT);
    CHECK_EQ(fabosd_setting_at(&setting, -1), -ENOENT);
}
