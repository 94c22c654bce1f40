/* A program that runs with more rights than its caller takes no settings from the environment. */
#include "support/test.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void check_settings_are_ignored(void)
{
    struct fabosd_setting setting;
    CHECK(getuid() != geteuid());
    for (int i = 0; fabosd_setting_at(&setting, i) == 0; i++)
        CHECK(getenv(setting.name) != NULL && setting.value == NULL && setting.valid);
    /* A leak checker cannot trace a set-uid process, so it must not get to run. */
    _exit(EXIT_SUCCESS);
}

/* The program starts with the ids that it would have if the user nobody ran it set-uid root. So it
 * can still load its libraries from a build that only root may enter. */
static void run_again_for_nobody(void *arg)
{
    struct fabosd_setting setting;
    (void)arg;
    for (int i = 0; fabosd_setting_at(&setting, i) == 0; i++)
        CHECK_OK(setenv(setting.name, "nonsense", 1));
    if (geteuid() != 0 || setreuid(65534, 0) != 0)
        test_skip("needs root to make a set-uid program");
    (void)execl(THIS_PROGRAM, THIS_PROGRAM, "program_ignores_settings", "inside", (char *)NULL);
    test_skip("cannot run a copy of this program");
}

TEST(program_ignores_settings)
{
    if (strcmp(test_variant(), "inside") == 0)
        check_settings_are_ignored();
    child_finish(child_start(run_again_for_nobody, NULL));
}
