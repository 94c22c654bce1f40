/* The FreeBSD layer on machines that only the model's settings can provide. */
#include "freebsd/shm_objects.h"
#include "shm/segments.h"

#include <fcntl.h>
#include <freebsd_model.h>
#include <unistd.h>

#define LARGE (2 * MIB)

static const struct fabosd_pages_opts require = {.huge = FABOSD_HUGE_REQUIRE};
static const struct fabosd_pages_opts prefer = {.huge = FABOSD_HUGE_PREFER};

static void check_fallback(int error)
{
    struct fabosd_pages pages;
    CHECK_EQ(fabosd_pages_map(&pages, LARGE, &require), error);
    CHECK_OK(fabosd_pages_map(&pages, LARGE, &prefer));
    CHECK_EQ(pages.backing, FABOSD_BACKING_TRANSPARENT);
    CHECK_OK(fabosd_pages_unmap(&pages));
}

TEST(without_large_pages_prefer_falls_back_and_require_says_why)
{
    freebsd_model.large_pages = 0;
    check_fallback(-ENOMEM);
    freebsd_model.large_pages = -1;
    check_fallback(-ENOTSUP);
}

TEST(interrupted_allocation_of_large_pages_goes_on)
{
    struct fabosd_pages pages;
    freebsd_model.large_page_signals = 3;
    CHECK_OK(fabosd_pages_map(&pages, LARGE, &require));
    CHECK_OK(fabosd_pages_unmap(&pages));
}

TEST(nothing_is_reclaimed_where_mapping_does_not_raise_the_link_count)
{
    freebsd_model.links_ignore_mappings = true;
    CHECK_EQ(try_create(name, SIZE, OPTS(.flags = FABOSD_SHM_REQUIRE_RECOVERY)), -ENOTSUP);
    make_orphan(name, NULL);
    struct fabosd_shm *shm = attach(NULL);
    CHECK_EQ(query(shm).state, FABOSD_SHM_UNPROVEN);
    CHECK_EQ(fabosd_shm_owner_alive(shm), -ENOTSUP);
    CHECK_EQ(try_create(name, SIZE, NULL), -EEXIST);
    CHECK_EQ(fabosd_shm_clean(0, NULL, NULL), 0);
    check_intact(name);
    CHECK_OK(fabosd_shm_remove(name, FABOSD_SHM_FORCE));
    CHECK_EQ(each_shm_object("/", NULL), 0);
    fabosd_shm_close(shm);
}

TEST(space_counts_as_reserved_only_where_booking_is_enforced)
{
    const struct fabosd_shm_opts *required = OPTS(.flags = FABOSD_SHM_REQUIRE_RESERVED);
    freebsd_model.swap = MIB;
    freebsd_model.overcommit = 1;
    CHECK_EQ(try_create(name, SIZE, required), geteuid() == 0 ? -ENOTSUP : 0);
    give_up_root();
    for (int bits = 0; bits < 8; bits++) {
        freebsd_model.overcommit = bits;
        CHECK_EQ(try_create(name, SIZE, required), bits & 1 ? 0 : -ENOTSUP);
    }
}

TEST(refused_booking_is_enospc_and_leaves_nothing)
{
    give_up_root();
    freebsd_model.overcommit = 1;
    for (freebsd_model.swap = 0; freebsd_model.swap <= (off_t)MIB; freebsd_model.swap += MIB) {
        CHECK_EQ(try_create(name, 8 * MIB, NULL), -ENOSPC);
        CHECK_EQ(each_shm_object("/", NULL), 0);
    }
}

TEST(dev_null_is_readable_though_its_filter_never_fires)
{
    struct fabosd_pollset *set = NULL;
    struct fabosd_event event;
    freebsd_model.null_has_filters = true;
    CHECK_OK(
        fabosd_pollset_open(&set, &(struct fabosd_pollset_opts){.backend = FABOSD_POLL_KQUEUE}));
    CHECK_OK(fabosd_pollset_add(set, open("/dev/null", O_RDONLY), FABOSD_IN, NULL));
    CHECK_EQ(fabosd_pollset_wait(set, &event, 1, 0), 1);
    fabosd_pollset_close(set);
}
