#include "peer/common.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

struct start {
    struct pair pair;
    void (*prepare)(void);
};

static void idle(void *arg)
{
    const struct start *start = arg;
    char byte = 0;
    CHECK_OK(close(start->pair.from));
    if (start->prepare != NULL)
        start->prepare();
    CHECK_EQ(write(start->pair.to, &byte, 1), 1);
    CHECK(read(start->pair.to, &byte, 1) <= 0);
}

struct subject subject_start(void (*prepare)(void))
{
    struct start start = {pair_open(SOCK_STREAM), prepare};
    struct subject subject = {.pid = child_start(idle, &start), .line = start.pair.from};
    char byte;
    CHECK_OK(close(start.pair.to));
    CHECK_EQ(read(subject.line, &byte, 1), 1);
    const int rc = fabosd_peer_open(&subject.peer, subject.pid);
    skip_unless_layer_has("peer-watching");
    if (rc == -ENOSYS)
        test_skip("needs pidfd_open or EVFILT_PROC");
    CHECK_OK(rc);
    return subject;
}

void subject_kill(const struct subject *subject)
{
    siginfo_t info;
    CHECK_OK(kill(subject->pid, SIGKILL));
    CHECK_OK(waitid(P_PID, (id_t)subject->pid, &info, WEXITED | WNOWAIT));
}

void subject_finish(const struct subject *subject)
{
    if (waitpid(subject->pid, NULL, WNOHANG) == 0)
        child_kill(subject->pid);
    fabosd_peer_close(subject->peer);
    CHECK_OK(close(subject->line));
}

struct pair pair_open(int type)
{
    int ends[2];
    CHECK_OK(socketpair(AF_UNIX, type, 0, ends));
    return (struct pair){ends[0], ends[1]};
}

void send_copies(struct pair pair, size_t count)
{
    int fds[FABOSD_FDS_MAX];
    const int fd = open("/dev/null", O_RDONLY);
    for (size_t i = 0; i < COUNT(fds); i++)
        fds[i] = fd;
    CHECK_EQ(fabosd_fds_send(pair.from, "abc", 3, fds, count, 0), 3);
    CHECK_OK(close(fd));
}

ssize_t receive_and_close(struct pair pair, size_t size, size_t room, int64_t timeout_ns)
{
    char data[8];
    int fds[FABOSD_FDS_MAX] = {-1};
    int count = (int)room;
    const int before = count_open_fds();
    const ssize_t length = fabosd_fds_receive(pair.to, data, size, fds, &count, timeout_ns);
    CHECK(length >= 0 || (count == (int)room && fds[0] == -1));
    for (int i = 0; length >= 0 && i < count; i++) {
        CHECK(fds[i] > STDERR_FILENO);
        CHECK_EQ(fcntl(fds[i], F_GETFD), FD_CLOEXEC);
        CHECK_OK(close(fds[i]));
    }
    CHECK_EQ(count_open_fds(), before);
    return length;
}

void leave_descriptors(int spare)
{
    static struct rlimit usual;
    if (usual.rlim_cur == 0)
        CHECK_OK(getrlimit(RLIMIT_NOFILE, &usual));
    int limit = 0;
    for (int left = spare; left > 0 || fcntl(limit, F_GETFD) >= 0; limit++)
        left -= fcntl(limit, F_GETFD) < 0;
    const struct rlimit lowered = {(rlim_t)limit, usual.rlim_max};
    CHECK_OK(setrlimit(RLIMIT_NOFILE, spare < 0 ? &usual : &lowered));
}

const struct fabosd_netif *loopback(void)
{
    static struct fabosd_netif *list;
    free(list);
    const int count = fabosd_netif_list(&list);
    int at = 0;
    while (at < count && !(list[at].flags & FABOSD_NETIF_LOOPBACK))
        at++;
    CHECK(at < count);
    return &list[at];
}
