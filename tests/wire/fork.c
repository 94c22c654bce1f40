/* A fork may come while another thread is in the middle of a change. Here every free() is one. */
#include "wire/node.h"

static struct fabosd_wireup *inherited;
static int forks;

static void close_inherited(void *wireup)
{
    fabosd_wireup_close(wireup);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*) */
void __real_free(void *memory);
void __wrap_free(void *memory)
{
    struct fabosd_wireup *wireup = inherited;
    __real_free(memory);
    if (wireup == NULL || memory == NULL)
        return;
    inherited = NULL;
    child_finish(child_start(close_inherited, wireup));
    inherited = wireup;
    forks++;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

TEST(a_child_forked_in_mid_change_can_close)
{
    struct node a = {0};
    struct node b = {0};
    open_pair(&a, &b);
    inherited = a.wireup;
    CHECK_OK(node_connect(&a, &b));
    run(&a, &b, TIMEOUT);
    CHECK_OK(fabosd_wire_close(a.wireup, a.wire));
    run(&a, &b, TIMEOUT);
    inherited = NULL;
    CHECK(forks > 0);
    crash_pair(&a, &b);
}
