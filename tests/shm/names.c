/* Names, and removing by name. */
#include "shm/segments.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void check_refused(const char *path, int error)
{
    CHECK_EQ(try_attach(path, OPTS(.timeout_ns = FABOSD_FOREVER)), error);
    CHECK_EQ(try_open(path, SIZE, NULL), error);
    CHECK_EQ(fabosd_shm_remove(path, FABOSD_SHM_FORCE), error);
    if (path != NULL)
        CHECK_EQ(try_create(path, SIZE, NULL), error);
}

TEST(leading_slash_is_optional)
{
    struct fabosd_shm *shm = NULL;
    CHECK_OK(fabosd_shm_create(&shm, name + 1, SIZE, NULL));
    fill(shm);
    CHECK(exists(name));
    check_intact(name);
    check_intact(name + 1);
    CHECK_EQ(try_create(name, SIZE, NULL), -EEXIST);
    fabosd_shm_close(shm);
}

TEST(malformed_names_are_refused_by_every_call)
{
    static const char *const bad[] = {NULL, "",   "/",   "//x",  "a/b",      "/a/",
                                      ".",  "..", "/..", "../x", ".fabosd-", "/.fabosd-x"};
    for (size_t i = 0; i < COUNT(bad); i++)
        check_refused(bad[i], -EINVAL);
}

TEST(longest_name_works_and_a_longer_one_is_refused)
{
    char path[FABOSD_SHM_NAME_MAX + 3] = {0};
    (void)snprintf(path, sizeof path, "%s%0*d", name, FABOSD_SHM_NAME_MAX + 1 - (int)strlen(name),
                   0);
    const int rc = try_create(path, SIZE, NULL);
    CHECK(rc == 0 || (rc == -ENAMETOOLONG && layer_uses("unix/shm.c")));
    path[FABOSD_SHM_NAME_MAX + 1] = 'x';
    check_refused(path, -ENAMETOOLONG);
    check_refused(path + 1, -ENAMETOOLONG);
}

TEST(name_may_hold_any_other_byte)
{
    char path[64];
    (void)snprintf(path, sizeof path, "%s %%s\n\033\377", name);
    const struct peer owner = owner_start(path, NULL);
    check_intact(path);
    CHECK(exists(path) && !exists(name));
    tell(owner.line, 0);
    peer_finish(owner);
}

static void check_removal_needs_force(void)
{
    CHECK_EQ(fabosd_shm_remove(name, 0), -EBUSY);
    CHECK(exists(name));
    CHECK_OK(fabosd_shm_remove(name, FABOSD_SHM_FORCE));
    CHECK(!exists(name));
}

TEST(remove_takes_a_kept_segment_once)
{
    fabosd_shm_close(create(OPTS(.flags = FABOSD_SHM_KEEP)));
    CHECK_EQ(fabosd_shm_remove(name, FABOSD_SHM_KEEP), -EINVAL);
    CHECK_OK(fabosd_shm_remove(name + 1, 0));
    CHECK_EQ(fabosd_shm_remove(name, 0), -ENOENT);
    CHECK_EQ(fabosd_shm_remove(name, FABOSD_SHM_FORCE), -ENOENT);
}

TEST(remove_takes_an_orphan_only_on_proof)
{
    make_orphan(name, NULL);
    if (can_recover())
        CHECK_OK(fabosd_shm_remove(name, 0));
    else
        check_removal_needs_force();
    CHECK(!exists(name));
}

TEST(remove_needs_force_for_live_held_and_foreign_segments)
{
    struct fabosd_shm *live = create(NULL);
    check_removal_needs_force();
    struct fabosd_shm *held = create(OPTS(.flags = FABOSD_SHM_HOLD));
    check_removal_needs_force();
    CHECK_OK(close(make_foreign(name, SIZE)));
    check_removal_needs_force();
    fabosd_shm_close(live);
    fabosd_shm_close(held);
}

static bool remove_wins(struct fabosd_shm **out)
{
    (void)out;
    const int rc = fabosd_shm_remove(name, 0);
    CHECK(rc == 0 || rc == -ENOENT);
    return rc == 0;
}

TEST(one_of_racing_removers_wins)
{
    fabosd_shm_close(create(OPTS(.flags = FABOSD_SHM_KEEP)));
    CHECK_EQ(race(remove_wins), 1);
}
