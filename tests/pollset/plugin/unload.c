/* What becomes of the spare AIO contexts when a copy of fabosd goes. */
#include "pollset/spin_fixture.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static void *start_provider(void)
{
    void *provider = dlopen(PROVIDER, RTLD_NOW);
    CHECK(provider != NULL);
    void *symbol = dlsym(provider, "provider_start");
    int (*start)(void) = NULL;
    memcpy(&start, &symbol, sizeof start);
    CHECK(start != NULL);
    CHECK_OK(start());
    return provider;
}

TEST(unloaded_provider_leaves_no_context)
{
    struct fabosd_pollset *own = open_set(); /* or skip */
    for (int i = 0; i < 2; i++) {
        void *provider = start_provider();
        CHECK_EQ(count_rings(), 3);
        CHECK_OK(dlclose(provider));
        if (dlopen(PROVIDER, RTLD_NOW | RTLD_NOLOAD) != NULL)
            test_skip("this C library never unloads");
        CHECK_EQ(count_rings(), 1);
    }
    fabosd_pollset_close(own);
}

static bool checks_at_exit;

/* With its priority, this runs after the library's destructor. */
__attribute__((destructor(101))) static void check_at_exit(void)
{
    if (checks_at_exit)
        _exit(count_rings() == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void close_and_exit(void *unused)
{
    (void)unused;
    fabosd_pollset_close(open_set());
    checks_at_exit = true;
    exit(EXIT_FAILURE);
}

/* The kernel destroys them all in the time that the library would take for each. */
TEST(exit_leaves_the_spare_contexts_to_the_kernel)
{
    child_finish(child_start(close_and_exit, NULL));
}
