#include "support/test.h"

#include <fabosd-ofi.h>

enum {
    CAPACITY = 16
};

static struct pollfd fds[CAPACITY];
static struct ofi_pollfds_ctx entries[CAPACITY];
static struct ofi_pollfds set = {.fds = fds, .ctx = entries};

/* Stands for libfabric's, and grows by no more than it is asked to. */
int ofi_pollfds_grow(struct ofi_pollfds *pfds, int max_index)
{
    if (max_index >= CAPACITY)
        return -ENOMEM;
    while (pfds->size <= max_index)
        pfds->ctx[pfds->size++].index = -1;
    return 0;
}

static void add(int fd)
{
    const int place = set.nfds;
    CHECK(ofi_pollfds_get_ctx(&set, fd) == NULL);
    CHECK(ofi_pollfds_alloc_ctx(&set, fd) == &entries[fd]);
    CHECK_EQ(entries[fd].index, place);
    CHECK_EQ(set.nfds, place + 1);
    CHECK(fd < set.size && set.nfds <= set.size);
    fds[place].fd = fd;
    CHECK(ofi_pollfds_get_ctx(&set, fd) == &entries[fd]);
}

TEST(pollfds_entries_go_by_descriptor)
{
    add(0);
    add(9);
    add(3);
    add(10);
}

TEST(pollfds_stale_entry_is_not_found)
{
    add(5);
    add(7);
    set.nfds = 1;
    CHECK(ofi_pollfds_get_ctx(&set, 7) == NULL);
    add(2);
    CHECK(ofi_pollfds_get_ctx(&set, 7) == NULL);
}

TEST(pollfds_full_array_grows_for_a_low_descriptor)
{
    add(0);
    add(1);
    fds[0].fd = -1;
    add(0);
}

TEST(pollfds_failure_takes_no_place)
{
    add(1);
    CHECK(ofi_pollfds_get_ctx(&set, -1) == NULL);
    CHECK(ofi_pollfds_alloc_ctx(&set, -1) == NULL);
    CHECK(ofi_pollfds_alloc_ctx(&set, CAPACITY) == NULL);
    CHECK_EQ(set.nfds, 1);
}
