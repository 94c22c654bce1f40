/* Choosing a backend. The hooks are not loaded here. */
#include "memmon/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char heard[4096];

static void append(void *arg, enum fabosd_log_level level, const char *message)
{
    const size_t length = strlen(heard);
    (void)arg;
    (void)level;
    (void)snprintf(heard + length, sizeof heard - length, "%s\n", message);
}

/* Returns the backend, or the error. */
static int open_with(enum fabosd_memmon_backend backend, const char *uffd, const char *hooks)
{
    static const struct fabosd_logger logger = {.write = append, .level = FABOSD_LOG_DEBUG};
    struct fabosd_memmon *mon = NULL;
    heard[0] = '\0';
    fabosd_log_set(&logger);
    CHECK_OK(setenv("FABOSD_MEMMON_UFFD", uffd, 1));
    CHECK_OK(setenv("FABOSD_MEMMON_HOOKS", hooks, 1));
    int rc = fabosd_memmon_open(&mon, &(struct fabosd_memmon_opts){.backend = backend});
    CHECK_EQ(mon != NULL, rc == 0);
    if (rc == 0)
        rc = (int)fabosd_memmon_backend(mon);
    fabosd_memmon_close(mon);
    return rc;
}

static bool logged(const char *text)
{
    return strstr(heard, text) != NULL;
}

TEST(settings_try_skip_or_require_a_backend)
{
    static const char *const tried[] = {"", "auto", " AUTO\r\n", "-1", "-99999999999999999999999"};
    static const char *const skipped[] = {"off", "Off ", "0", "000", "-0", " +0 "};
    static const char *const required[] = {"on", "ON", "1", "+2", "010", "99999999999999999999999"};
    const int no_hooks = open_with(FABOSD_MEMMON_HOOKS, "", "");
    const int uffd = open_with(FABOSD_MEMMON_UFFD, "", "");
    CHECK(no_hooks < 0 && no_hooks != -ENOTSUP);

    for (size_t i = 0; i < COUNT(tried); i++) {
        CHECK_EQ(open_with(FABOSD_MEMMON_AUTO, "off", tried[i]), -ENOTSUP);
        CHECK(logged("trying hooks") && logged("no hooks: ") && !logged("trying uffd"));
        CHECK_EQ(open_with(FABOSD_MEMMON_AUTO, tried[i], "off"), uffd > 0 ? uffd : -ENOTSUP);
        CHECK(logged("trying uffd") && logged(uffd > 0 ? "uffd works" : "no uffd: "));
    }
    for (size_t i = 0; i < COUNT(skipped); i++) {
        CHECK_EQ(open_with(FABOSD_MEMMON_AUTO, skipped[i], skipped[i]), -ENOTSUP);
        CHECK(logged("uffd is set to off") && logged("hooks is set to off") && !logged("trying"));
    }
    for (size_t i = 0; i < COUNT(required); i++) {
        CHECK_EQ(open_with(FABOSD_MEMMON_AUTO, required[i], "auto"), uffd);
        CHECK_EQ(open_with(FABOSD_MEMMON_AUTO, "auto", required[i]), no_hooks);
        CHECK_EQ(open_with(FABOSD_MEMMON_AUTO, required[i], required[i]), no_hooks);
    }
}

TEST(bad_setting_is_reported_by_name)
{
    static const char *const bad[] = {"yes", "-", "1x", "1 1", "0x1", "1.5", "--1", "on|off"};
    for (size_t i = 0; i < COUNT(bad); i++) {
        CHECK_EQ(open_with(FABOSD_MEMMON_AUTO, bad[i], "on"), -EINVAL);
        CHECK(logged("FABOSD_MEMMON_UFFD is \""));
        CHECK_EQ(open_with(FABOSD_MEMMON_AUTO, "on", bad[i]), -EINVAL);
        CHECK(logged("FABOSD_MEMMON_HOOKS is \""));
    }
}

TEST(named_backend_ignores_the_settings)
{
    CHECK_EQ(open_with(FABOSD_MEMMON_MANUAL, "on", "nonsense"), FABOSD_MEMMON_MANUAL);
    const int uffd = open_with(FABOSD_MEMMON_UFFD, "", "");
    CHECK(layer_has("memmon-uffd") || uffd == -ENOSYS);
    CHECK_EQ(open_with(FABOSD_MEMMON_UFFD, "off", "on"), uffd);
}

TEST(unknown_option_is_refused)
{
    struct fabosd_memmon *mon = NULL;
    const struct fabosd_memmon_opts opts = {FABOSD_MEMMON_MANUAL, FABOSD_MEMMON_BY_RANGE << 1};
    CHECK_EQ(fabosd_memmon_open(&mon, &opts), -EINVAL);
    CHECK_EQ(open_with((enum fabosd_memmon_backend)(FABOSD_MEMMON_MANUAL + 1), "", ""), -EINVAL);
}
