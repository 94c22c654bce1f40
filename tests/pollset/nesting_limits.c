/* The kernel's limits on nested epoll instances. */
#include "pollset/fixture.h"

enum {
    MAX_PATHS = 500, /* from one file through two instances; path_limits in fs/eventpoll.c */
    TOO_DEEP = 8
};

TEST(too_many_nested_sets_on_one_file_is_enospc)
{
    need_descriptors(5 * MAX_PATHS);
    static struct fabosd_pollset *sets[MAX_PATHS + 2];
    const int fd = open_readable_pair().near;
    for (size_t i = 0; i < COUNT(sets); i++)
        sets[i] = open_set();
    for (int i = 0; i < MAX_PATHS; i++) {
        (void)nested_fd_of(sets[i]);
        watch(sets[i], fd, FABOSD_IN);
    }
    (void)nested_fd_of(sets[MAX_PATHS]);
    CHECK_EQ(fabosd_pollset_add(sets[MAX_PATHS], fd, FABOSD_IN, NULL), -ENOSPC);
    expect_quiet(sets[MAX_PATHS]);

    watch(sets[MAX_PATHS + 1], fd, FABOSD_IN);
    CHECK_EQ(fabosd_pollset_fd(sets[MAX_PATHS + 1]), -ENOSPC);
    expect_only(sets[MAX_PATHS + 1], fd, FABOSD_IN);
    for (size_t i = 0; i < COUNT(sets); i++)
        fabosd_pollset_close(sets[i]);
}

/* Older kernels count this against their limit on paths. */
TEST(nesting_too_deep_is_eloop_or_enospc)
{
    struct fabosd_pollset *sets[TOO_DEEP];
    int count = 0;
    int inner = open_readable_pair().near;
    while (inner >= 0 && count < TOO_DEEP) {
        struct fabosd_pollset *set = sets[count++] = open_set();
        const int rc = fabosd_pollset_add(set, inner, FABOSD_IN, NULL);
        inner = rc != 0 ? rc : fabosd_pollset_fd(set);
    }
    CHECK(inner == -ELOOP || inner == -ENOSPC);
    while (count > 0)
        fabosd_pollset_close(sets[--count]);
}
