/* What takes privileges on Linux: stepping the wall clock, and a set-uid program. */

#include "support/machine.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void step_wall_clock(time_t seconds)
{
    struct timespec now;
    CHECK_OK(clock_gettime(CLOCK_REALTIME, &now));
    now.tv_sec += seconds;
    CHECK_OK(clock_settime(CLOCK_REALTIME, &now));
}

/* The mutex is free only once the wait has begun. */
static void *step_during_wait(void *seconds)
{
    CHECK_OK(pthread_mutex_lock(&mutex));
    step_wall_clock(*(const time_t *)seconds);
    CHECK_OK(pthread_mutex_unlock(&mutex));
    return NULL;
}

TEST(wall_clock_step_neither_ends_nor_prolongs_a_wait)
{
    time_t steps[] = {60, -60};
    struct fabosd_cond *cond;
    skip_unless_disposable();
    CHECK_OK(fabosd_cond_open(&cond));
    for (size_t i = 0; i < COUNT(steps); i++) {
        pthread_t stepper;
        CHECK_OK(pthread_mutex_lock(&mutex));
        CHECK_OK(pthread_create(&stepper, NULL, step_during_wait, &steps[i]));
        const int64_t start = fabosd_clock_ns();
        const int rc = fabosd_cond_wait(cond, &mutex, FABOSD_MSEC(200));
        const int64_t elapsed = fabosd_clock_ns() - start;
        CHECK_OK(pthread_mutex_unlock(&mutex));
        CHECK_OK(pthread_join(stepper, NULL));
        step_wall_clock(-steps[i]);
        CHECK_EQ(rc, -ETIMEDOUT);
        CHECK(elapsed >= FABOSD_MSEC(200) && elapsed < FABOSD_MSEC(30000));
    }
    fabosd_cond_close(cond);
}

static void check_settings_are_ignored(void)
{
    struct fabosd_setting setting;
    if (getauxval(AT_SECURE) == 0)
        test_skip("set-uid has no effect here");
    for (int i = 0; fabosd_setting_at(&setting, i) == 0; i++)
        CHECK(getenv(setting.name) != NULL && setting.value == NULL && setting.valid);
    /* A leak checker cannot trace a set-uid process, so it must not get to run. */
    _exit(EXIT_SUCCESS);
}

static void run_copy(void *fd)
{
    char *args[] = {"copy", "set_uid_program_ignores_settings", "inside", NULL};
    struct fabosd_setting setting;
    for (int i = 0; fabosd_setting_at(&setting, i) == 0; i++)
        CHECK_OK(setenv(setting.name, "nonsense", 1));
    (void)fexecve(*(const int *)fd, args, environ);
    test_skip("cannot run a copy of this program");
}

/* The copy gives up root for the user nobody, and has no name by the time it is set-uid. */
TEST(set_uid_program_ignores_settings)
{
    char path[] = "/tmp/fabosd-test-XXXXXX";
    char *program = NULL;
    if (strcmp(test_variant(), "inside") == 0)
        check_settings_are_ignored();
    if (geteuid() != 0)
        test_skip("needs root to make a set-uid program");
    const ssize_t size = fabosd_file_load(&program, NULL, program_invocation_name, SIZE_MAX);
    const int writer = mkstemp(path);
    int copy = open(path, O_RDONLY | O_CLOEXEC);
    CHECK(writer >= 0 && unlink(path) == 0 && copy >= 0 && size > 0);
    CHECK(write(writer, program, (size_t)size) == size && close(writer) == 0);
    free(program);
    if (fchown(copy, 65534, (gid_t)-1) != 0)
        test_skip("cannot give a file to another user");
    CHECK_OK(fchmod(copy, S_ISUID | 0555));
    child_finish(child_start(run_copy, &copy));
}
