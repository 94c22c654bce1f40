/* No descriptor of the library reaches another program. */
#include "support/test.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    FD_LIMIT = 1024
};

static struct {
    struct fabosd_cond *cond;
    struct fabosd_wakeup *wakeup;
    struct fabosd_pollset *sets[FABOSD_POLL_KQUEUE + 1];
    struct fabosd_shm *named, *attached, *nameless, *passed;
    struct fabosd_pages pages;
    struct fabosd_peer *peer;
    int received;
} all;

static void receive_a_descriptor(void)
{
    int ends[2];
    char byte = 0;
    int count = 1;
    CHECK_OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    CHECK_EQ(fabosd_fds_send(ends[0], &byte, 1, &(int){STDERR_FILENO}, 1, 0), 1);
    CHECK_EQ(fabosd_fds_receive(ends[1], &byte, 1, &all.received, &count, 0), 1);
    CHECK_OK(close(ends[0]) | close(ends[1]));
}

static void open_everything(void)
{
    char name[48];
    (void)snprintf(name, sizeof name, "fabosd-test-exec-%d", (int)getpid());
    receive_a_descriptor();
    CHECK_EQ(fabosd_peer_open(&all.peer, getpid()), layer_has("peer-watching") ? 0 : -ENOSYS);
    CHECK_OK(fabosd_cond_open(&all.cond));
    CHECK_OK(fabosd_wakeup_open(&all.wakeup));
    for (size_t i = 0; i < COUNT(all.sets); i++) {
        const struct fabosd_pollset_opts opts = {.backend = (enum fabosd_poll_backend)i};
        const int rc = fabosd_pollset_open(&all.sets[i], &opts);
        if (rc == -ENOSYS && opts.backend > FABOSD_POLL_POLL)
            continue;
        CHECK_OK(rc);
        CHECK_OK(fabosd_pollset_add(all.sets[i], fabosd_wakeup_fd(all.wakeup), FABOSD_IN, NULL));
        (void)fabosd_pollset_fd(all.sets[i]); /* may open one more, where the backend can */
    }
    CHECK_OK(fabosd_shm_create(&all.named, name, 1, NULL));
    CHECK_OK(fabosd_shm_attach(&all.attached, name, NULL));
    CHECK_OK(fabosd_shm_create(&all.nameless, NULL, 1, NULL));
    CHECK_OK(fabosd_shm_attach_fd(&all.passed, fabosd_shm_fd(all.nameless), NULL));
    CHECK_OK(
        fabosd_pages_map(&all.pages, 1, &(struct fabosd_pages_opts){.huge = FABOSD_HUGE_PREFER}));
}

static void close_everything(void)
{
    CHECK_OK(fabosd_pages_unmap(&all.pages));
    fabosd_shm_close(all.passed);
    fabosd_shm_close(all.nameless);
    fabosd_shm_close(all.attached);
    fabosd_shm_close(all.named);
    for (size_t i = 0; i < COUNT(all.sets); i++)
        fabosd_pollset_close(all.sets[i]);
    fabosd_wakeup_close(all.wakeup);
    fabosd_cond_close(all.cond);
    fabosd_peer_close(all.peer);
    CHECK_OK(close(all.received));
}

/* A shell can name only one-digit descriptors, so the flag itself speaks for the rest. */
static void look_from_a_shell(void *arg)
{
    (void)arg;
    execl("/bin/sh", "sh", "-c",
          "for fd in 3 4 5 6 7 8 9; do if (true <&$fd) 2>/dev/null; then exit 1; fi; done",
          (char *)NULL);
    test_skip("cannot run /bin/sh");
}

TEST(program_started_beside_every_object_has_only_0_1_and_2)
{
    for (int fd = 3; fd < FD_LIMIT; fd++)
        (void)fcntl(fd, F_SETFD, FD_CLOEXEC);
    const int before = count_open_fds();
    open_everything();
    CHECK(count_open_fds() >= before + 7);
    for (int fd = 3; fd < FD_LIMIT; fd++)
        CHECK(fcntl(fd, F_GETFD) != 0);
    child_finish(child_start(look_from_a_shell, NULL));
    close_everything();
    CHECK_EQ(count_open_fds(), before);
}
