/* What only FreeBSD's shared memory has: tokens, turns and sweeping. */
#include "freebsd/shm_objects.h"
#include "shm/isolate.h"
#include "shm/segments.h"
#include "support/faults.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int count_objects(const char *prefix)
{
    return each_shm_object(prefix, NULL);
}

/* ---- Tokens ---- */

TEST(segment_has_one_token_until_it_is_closed)
{
    isolate_names();
    const struct fabosd_shm_opts *kinds[] = {NULL, OPTS(.flags = FABOSD_SHM_KEEP)};
    for (int kept = 0; kept < 2; kept++) {
        struct fabosd_shm *shm = create(kinds[kept]);
        CHECK_EQ(count_objects("/.fabosd-owner-"), 1);
        CHECK_EQ(count_objects("/"), 2);
        fabosd_shm_close(shm);
        CHECK_EQ(count_objects("/"), kept);
    }
    CHECK_OK(fabosd_shm_remove(name, 0));
    CHECK_EQ(count_objects("/"), 0);
}

static void create_and_fork(int line, const void *arg)
{
    (void)arg;
    (void)create(NULL);
    if (fork() == 0)
        tell(line, 0);
    char byte;
    (void)!read(line, &byte, 1);
}

TEST(owners_child_does_not_keep_the_segment_alive)
{
    isolate_names();
    const struct peer owner = peer_start(create_and_fork, NULL);
    hear(owner.line);
    CHECK_OK(try_attach(name, NULL));
    child_kill(owner.pid);
    CHECK_EQ(try_attach(name, NULL), -EOWNERDEAD);
}

TEST(reclaiming_takes_the_dead_token_too)
{
    isolate_names();
    make_orphan(name, NULL);
    CHECK_EQ(count_objects("/.fabosd-owner-"), 1);
    CHECK_OK(try_create(name, SIZE, NULL));
    CHECK_EQ(count_objects("/"), 0);
}

/* ---- Turns ---- */

static int remover_line;

static int stall_before_removing(const char *call, const char *path)
{
    if (strcmp(call, "shm_unlink") == 0 && strcmp(path, name) == 0) {
        tell(remover_line, 0);
        hear(remover_line);
    }
    return 0;
}

static void remove_slowly(int line, const void *arg)
{
    (void)arg;
    remover_line = line;
    fault_set_hook(stall_before_removing);
    CHECK_OK(fabosd_shm_remove(name, 0));
}

/* Returns a remover that has its turn, has checked the name, and waits to be told to go on. */
static struct peer stalled_remover(void)
{
    const struct peer remover = peer_start(remove_slowly, NULL);
    hear(remover.line);
    return remover;
}

TEST(killed_removers_do_not_block_the_next)
{
    isolate_names();
    make_orphan(name, NULL);
    peer_kill(stalled_remover());
    peer_kill(stalled_remover());
    CHECK_EQ(count_objects("/.fabosd-turn-"), 2);
    CHECK_OK(try_create(name, SIZE, NULL));
    CHECK_EQ(count_objects("/"), 0);
}

TEST(live_remover_behind_a_killed_one_keeps_its_turn)
{
    isolate_names();
    make_orphan(name, NULL);
    peer_kill(stalled_remover());
    const struct peer remover = stalled_remover();
    /* This waits for its turn in vain, and then sweeps. */
    CHECK_EQ(fabosd_shm_clean(0, NULL, NULL), -EBUSY);
    CHECK(exists(name));
    CHECK_EQ(count_objects("/.fabosd-turn-"), 2);
    tell(remover.line, 0);
    peer_finish(remover);
    CHECK_EQ(count_objects("/"), 0);
}

/* ---- Sweeping ---- */

static int calls_to_live;

static int die_in_time(const char *call, const char *path)
{
    (void)call;
    (void)path;
    return calls_to_live-- == 0 ? raise(SIGKILL) : 0;
}

static void create_and_close(void *arg)
{
    (void)arg;
    fault_set_hook(die_in_time);
    fabosd_shm_close(create(NULL));
}

/* For what `clean` had to leave: it must never have been finished. */
static void remove_unfinished_helper(const char *path)
{
    char note = 0;
    const int fd = shm_open(path, O_RDONLY, 0);
    CHECK(lseek(fd, 0, SEEK_END) <= (off_t)fabosd_page_size());
    CHECK(pread(fd, &note, 1, 0) >= 0 && note == 0);
    CHECK_OK(close(fd) | shm_unlink(path));
}

TEST(clean_after_a_kill_at_any_step_leaves_only_blank_helpers)
{
    isolate_names();
    int steps = 0;
    for (int status = -1; status != 0; steps++) {
        calls_to_live = steps;
        CHECK(waitpid(child_start(create_and_close, NULL), &status, 0) > 0);
        CHECK(status == 0 || WTERMSIG(status) == SIGKILL);
        CHECK(fabosd_shm_clean(0, NULL, NULL) >= 0);
        CHECK(!exists(name));
        CHECK(each_shm_object("/", remove_unfinished_helper) >= 0);
    }
    CHECK(steps > 20);
}

TEST(sweep_takes_the_token_of_a_nameless_orphan)
{
    isolate_names();
    make_orphan(NULL, NULL);
    CHECK_EQ(count_objects("/"), 1);
    CHECK_EQ(fabosd_shm_clean(0, NULL, NULL), 0);
    CHECK_EQ(count_objects("/"), 0);
}

TEST(sweep_spares_live_tokens_and_those_of_named_segments)
{
    isolate_names();
    struct fabosd_shm *nameless = NULL;
    CHECK_OK(fabosd_shm_create(&nameless, NULL, SIZE, NULL));
    struct fabosd_shm *live = create(NULL);
    make_orphan("/kept", OPTS(.flags = FABOSD_SHM_KEEP));
    CHECK_EQ(fabosd_shm_clean(0, NULL, NULL), 0);
    CHECK_EQ(count_objects("/.fabosd-owner-"), 3);
    CHECK_EQ(fabosd_shm_owner_alive(live) + fabosd_shm_owner_alive(nameless), 2);
    fabosd_shm_close(live);
    fabosd_shm_close(nameless);
}

TEST(list_walks_packed_records_and_hides_helpers_and_nested_names)
{
    isolate_names();
    struct fabosd_shm *shm = create(NULL);
    const char *paths[] = {"/a", "/a-name-of-another-length", "/inner/slash", "/z"};
    for (size_t i = 0; i < COUNT(paths); i++)
        CHECK_OK(close(make_foreign(paths[i], SIZE)));
    CHECK_EQ(fabosd_shm_list(NULL, NULL), 4);
    fabosd_shm_close(shm);
}

/* ---- Permissions ---- */

TEST(segment_without_write_permission_is_unlinked_and_keeps_its_mode)
{
    isolate_names();
    give_up_root();
    struct fabosd_shm *shm = create(OPTS(.mode = 0400));
    CHECK_OK(fabosd_shm_unlink(shm));
    CHECK(!exists(name));
    CHECK_EQ(query(shm).mode, 0400);
    fabosd_shm_close(shm);
}

static void expect_closed(void *arg, const char *found, const struct fabosd_shm_info *info)
{
    (void)arg;
    CHECK_STR(found, name + 1);
    CHECK(info->state == FABOSD_SHM_UNREADABLE && info->uid == (uid_t)-1);
    CHECK(info->size == SIZE && info->mode == 0200);
}

TEST(list_knows_size_and_mode_but_no_owner_of_what_it_cannot_open)
{
    isolate_names();
    give_up_root();
    CHECK_OK(fchmod(make_foreign(name, SIZE), 0200));
    CHECK_EQ(fabosd_shm_list(expect_closed, NULL), 1);
}
