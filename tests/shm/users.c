/* Segments of other users. */
#include "shm/isolate.h"
#include "shm/segments.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    STRANGER = 54321
};

static void need_two_users(void)
{
    const bool on_tmpfs = !layer_uses("freebsd/shm.c");
    if (on_tmpfs)
        isolate_tmpfs(MIB);
    else
        isolate_names();
    if (on_tmpfs ? chown("/dev/shm", STRANGER + 1, (gid_t)-1) != 0 : geteuid() != 0)
        test_skip("needs the right to be another user");
}

static void run_as_stranger(void *body)
{
    if (setuid(STRANGER) != 0)
        test_skip("needs the right to be another user");
    (*(void (**)(void))body)();
}

static void as_stranger(void (*body)(void))
{
    child_finish(child_start(run_as_stranger, (void *)&body));
}

static void abandon_a_segment(void)
{
    fill(create(NULL));
}

static void be_refused(void)
{
    log_capture();
    CHECK_EQ(try_create(name, SIZE, NULL), -EACCES);
    CHECK(log_has("another user"));
    CHECK_EQ(try_open(name, SIZE, NULL), -EACCES);
    CHECK_EQ(try_attach(name, OPTS(.timeout_ns = FABOSD_FOREVER)), -EACCES);
    CHECK_EQ(fabosd_shm_remove(name, FABOSD_SHM_FORCE), -EACCES);
    CHECK_EQ(fabosd_shm_clean(0, NULL, NULL), can_recover() ? 0 : -ENOSYS);
    CHECK(exists(name));
}

TEST(name_of_another_user_is_refused_whatever_its_mode)
{
    static const mode_t modes[] = {0600, 0644, 0666};
    need_two_users();
    for (size_t i = 0; i < COUNT(modes); i++) {
        const struct peer owner = owner_start(name, OPTS(.mode = modes[i]));
        as_stranger(be_refused);
        check_intact(name);
        peer_kill(owner);
        as_stranger(be_refused);
        CHECK_OK(shm_unlink(name));
    }
}

TEST(root_too_leaves_another_users_stale_segment_until_told)
{
    const struct fabosd_shm_opts any_user = {.flags = FABOSD_SHM_ANY_USER};
    need_two_users();
    as_stranger(abandon_a_segment);
    be_refused();
    const int fd = shm_open(name, O_RDWR, 0);
    CHECK_EQ(try_attach_fd(fd, NULL), -EACCES);
    CHECK_OK(close(fd));
    CHECK_EQ(try_create(name, SIZE, &any_user), -EEXIST);
    CHECK_EQ(try_open(name, SIZE, &any_user), can_recover() ? -EOWNERDEAD : 0);
    CHECK_EQ(fabosd_shm_remove(name, FABOSD_SHM_ANY_USER), can_recover() ? 0 : -EBUSY);
    if (can_recover()) {
        as_stranger(abandon_a_segment);
        CHECK_EQ(fabosd_shm_clean(FABOSD_SHM_ANY_USER, NULL, NULL), 1);
        check_tmpfs_empty();
    }
}

static void read_but_not_write(void)
{
    check_intact(name);
    CHECK_EQ(try_attach(name, OPTS(.flags = FABOSD_SHM_ANY_USER)), -EACCES);
    struct fabosd_shm *shm = attach(OPTS(.flags = FABOSD_SHM_ANY_USER | FABOSD_SHM_READONLY));
    CHECK_EQ(query(shm).uid, 0);
    CHECK_EQ(fabosd_shm_owner_alive(shm), can_recover() ? 1 : -ENOTSUP);
    CHECK_EQ(fabosd_shm_remove(name, FABOSD_SHM_ANY_USER | FABOSD_SHM_FORCE), -EACCES);
}

TEST(any_user_gets_what_the_mode_allows)
{
    need_two_users();
    struct fabosd_shm *shm = create(OPTS(.mode = 0644));
    fill(shm);
    as_stranger(read_but_not_write);
    fabosd_shm_close(shm);
}

static void expect_closed_or_stale(void *arg, const char *found, const struct fabosd_shm_info *info)
{
    (void)arg;
    CHECK_EQ(info->state, found[0] == 'c' ? FABOSD_SHM_UNREADABLE : FABOSD_SHM_STALE);
    CHECK(info->uid == 0 && info->size >= SIZE);
}

static void list_and_clean(void)
{
    CHECK_EQ(fabosd_shm_clean(FABOSD_SHM_ANY_USER, NULL, NULL), 0);
    CHECK_EQ(fabosd_shm_list(expect_closed_or_stale, NULL), 2);
}

TEST(list_shows_and_clean_passes_over_what_is_not_ours_to_remove)
{
    skip_unless_layer_uses("linux/shm.c");
    need_two_users();
    make_orphan("closed", NULL);
    make_orphan("shared", OPTS(.mode = 0666));
    as_stranger(list_and_clean);
}

static void own_a_read_only_segment(void)
{
    const struct fabosd_shm_opts opts = {.mode = 0400, .flags = FABOSD_SHM_HOLD};
    if (can_recover())
        make_orphan(name, &opts);
    struct fabosd_shm *shm = create(&opts);
    fill(shm);
    CHECK_OK(fabosd_shm_publish(shm));
    CHECK_EQ(fabosd_shm_owner_alive(shm), can_recover() ? 1 : -ENOTSUP);
    CHECK_EQ(try_attach(name, NULL), -EACCES);
    check_intact(name);
    fabosd_shm_close(shm);
}

TEST(process_that_dropped_root_has_the_whole_lifecycle)
{
    need_two_users();
    as_stranger(own_a_read_only_segment);
    check_tmpfs_empty();
}
