/* Installing the fork handlers. Twice would make a fork wait for itself. */
#include "memmon/support.h"

#include <sched.h>
#include <stdatomic.h>

typedef void step(void);

/* For the next call only. */
static int refusal;
static step *before_install, *after_install;

static atomic_int installs; /* a sanitizer may have made some before the test */

static void run_once(step **place)
{
    step *const function = *place;
    if (function != NULL) {
        *place = NULL;
        function();
    }
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __real_pthread_atfork(step *prepare, step *parent, step *child);

int __wrap_pthread_atfork(step *prepare, step *parent, step *child)
{
    run_once(&before_install);
    const int error = refusal != 0 ? refusal : __real_pthread_atfork(prepare, parent, child);
    refusal = 0;
    installs += error == 0;
    run_once(&after_install);
    return error;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void check_inherited(void *mon)
{
    CHECK_EQ(fabosd_memmon_report(mon, NULL, 1), -ECHILD);
}

static void check_installed_once(void *arg)
{
    struct fabosd_memmon *mon = open_backend(FABOSD_MEMMON_MANUAL, 0);
    (void)arg;
    CHECK_EQ(installs, 1);
    child_finish(child_start(check_inherited, mon));
    fabosd_memmon_close(mon);
}

TEST(next_open_tries_again_after_a_failure)
{
    struct fabosd_memmon *mon = NULL;
    installs = 0;
    refusal = ENOMEM;
    CHECK_EQ(fabosd_memmon_open(&mon, NULL), -ENOMEM);
    check_installed_once(NULL);
    check_installed_once(NULL);
}

static void fork_and_open(void)
{
    child_finish(child_start(check_installed_once, NULL));
}

TEST(child_forked_just_before_installs_its_own)
{
    installs = 0;
    before_install = fork_and_open;
    check_installed_once(NULL);
}

TEST(child_forked_just_after_keeps_the_parents)
{
    installs = 0;
    after_install = fork_and_open;
    check_installed_once(NULL);
}

static pthread_t rival;
static atomic_bool rival_started;

static void *open_as_rival(void *arg)
{
    rival_started = true;
    fabosd_memmon_close(open_backend(FABOSD_MEMMON_MANUAL, 0));
    CHECK_EQ(installs, 1);
    return arg;
}

static void start_rival(void)
{
    CHECK_OK(pthread_create(&rival, NULL, open_as_rival, NULL));
    while (!rival_started)
        (void)sched_yield();
}

TEST(racing_open_waits_for_the_first)
{
    installs = 0;
    before_install = start_rival;
    fabosd_memmon_close(open_backend(FABOSD_MEMMON_MANUAL, 0));
    CHECK_OK(pthread_join(rival, NULL));
    check_installed_once(NULL);
}
