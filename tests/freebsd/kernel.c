/* Where FreeBSD's kernel differs from Linux. These call no library code, and hold on the real
 * kernel and on the model alike. */
#include "shm/isolate.h"
#include "support/test.h"

#include <sys/param.h>

#include <fcntl.h>
#include <pthread_np.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/cpuset.h>
#include <sys/domainset.h>
#include <sys/event.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysctl.h>
#include <sys/user.h>
#include <unistd.h>

#define CHECK_FAILS(call, error) CHECK_EQ((call) == -1 ? errno : 0, error)

static struct stat status_of(int fd)
{
    struct stat status;
    CHECK_OK(fstat(fd, &status));
    return status;
}

TEST(link_count_follows_mappings_and_not_names)
{
    isolate_names();
    const int fd = shm_open("/a/b", O_RDWR | O_CREAT, 0600);
    void *first = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);
    void *second = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);
    CHECK_EQ(status_of(fd).st_nlink, 3);
    CHECK_OK(munmap(first, 1) | munmap(second, 1) | shm_unlink("/a/b"));
    CHECK_EQ(status_of(fd).st_nlink, 1);
}

TEST(shared_memory_is_no_file)
{
    isolate_names();
    CHECK_FAILS(shm_open("a", O_RDWR | O_CREAT, 0600), EINVAL);
    CHECK_FAILS(shm_open("/a", O_RDWR | O_CREAT | O_NOFOLLOW, 0600), EINVAL);
    give_up_root();
    const int fd = shm_open("/a", O_RDWR | O_CREAT, 0600);
    CHECK(fd >= 0);
    CHECK_FAILS(flock(fd, LOCK_EX), EOPNOTSUPP);
    CHECK_FAILS(fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}), EBADF);
    CHECK_EQ(pwrite(fd, "x", 1, 0), 0);
    CHECK_OK(fchmod(fd, 07500));
    CHECK_EQ(status_of(fd).st_mode, S_IFREG | 0500);
    CHECK_FAILS(shm_unlink("/a"), EACCES);
    CHECK_FAILS(shm_rename("/a", "/b", 0), EACCES);
}

static int change(int queue, int fd, short filter, unsigned short flags)
{
    const struct kevent event = {.ident = (uintptr_t)fd, .filter = filter, .flags = flags};
    return kevent(queue, &event, 1, NULL, 0, NULL);
}

static int count_events(int queue)
{
    struct kevent events[4];
    return kevent(queue, NULL, 0, events, COUNT(events), &(struct timespec){0});
}

TEST(close_drops_both_filters_though_a_dup_lives)
{
    int ends[2];
    const int queue = kqueue();
    CHECK_OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    CHECK_EQ(write(ends[1], "x", 1), 1);
    CHECK_OK(change(queue, ends[0], EVFILT_READ, EV_ADD));
    CHECK_OK(change(queue, ends[0], EVFILT_WRITE, EV_ADD));
    CHECK_EQ(count_events(queue), 2);
    const int copy = dup(ends[0]);
    CHECK_OK(close(ends[0]));
    CHECK_EQ(count_events(queue), 0);
    CHECK_FAILS(change(queue, ends[0], EVFILT_READ, EV_DELETE), EBADF);
    CHECK_EQ(dup(copy), ends[0]);
    CHECK_FAILS(change(queue, ends[0], EVFILT_READ, EV_DELETE), ENOENT);
    CHECK_FAILS(change(queue, queue, EVFILT_READ, EV_ADD), EINVAL);
    CHECK_FAILS(fcntl(queue, F_SETFL, O_NONBLOCK), ENOTTY);
}

static bool is_readable(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) == 1;
}

TEST(kqueue_stays_readable_until_a_scan_finds_nothing)
{
    int ends[2];
    char byte = 0;
    const int queue = kqueue();
    CHECK_OK(pipe(ends));
    CHECK_OK(change(queue, ends[0], EVFILT_READ, EV_ADD));
    CHECK_EQ(write(ends[1], &byte, 1), 1);
    CHECK(is_readable(queue));
    CHECK_EQ(read(ends[0], &byte, 1), 1);
    CHECK(is_readable(queue));
    CHECK_EQ(count_events(queue), 0);
    CHECK(!is_readable(queue));
}

TEST(pipe_whose_reader_leaves_is_reported_once_and_cannot_be_watched_again)
{
    int ends[2];
    struct kevent event;
    const int queue = kqueue();
    CHECK_OK(pipe(ends));
    CHECK_OK(change(queue, ends[1], EVFILT_WRITE, EV_ADD));
    CHECK_OK(close(ends[0]));
    CHECK_EQ(kevent(queue, NULL, 0, &event, 1, &(struct timespec){0}), 1);
    CHECK_EQ(event.flags & (EV_EOF | EV_ONESHOT), EV_EOF | EV_ONESHOT);
    CHECK_EQ(count_events(queue), 0);
    CHECK_FAILS(change(queue, ends[1], EVFILT_WRITE, EV_ADD), EPIPE);
}

TEST(file_at_its_end_is_not_readable_and_dev_null_cannot_be_polled)
{
    const int queue = kqueue();
    CHECK_OK(change(queue, fileno(tmpfile()), EVFILT_READ, EV_ADD));
    CHECK_EQ(count_events(queue), 0);
    struct pollfd null = {.fd = open("/dev/null", O_RDONLY), .events = POLLINIGNEOF};
    CHECK(is_readable(null.fd));
    CHECK_EQ(poll(&null, 1, 0), 1);
    CHECK_EQ(null.revents, POLLNVAL);
}

TEST(stream_keeps_the_bytes_whose_descriptors_found_no_room)
{
    int ends[2];
    char text[sizeof "abc"] = "abc";
    _Alignas(long) struct cmsghdr control[2] = {
        {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    struct msghdr message = {.msg_iov = &(struct iovec){text, sizeof text},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = CMSG_SPACE(sizeof(int))};
    struct rlimit limit;
    CHECK_OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    memcpy(CMSG_DATA(control), &ends[0], sizeof(int));
    CHECK_EQ(sendmsg(ends[0], &message, 0), sizeof text);
    CHECK_OK(getrlimit(RLIMIT_NOFILE, &limit));
    CHECK_OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){1, limit.rlim_max}));
    const int error = recvmsg(ends[1], &message, MSG_DONTWAIT) < 0 ? errno : 0;
    CHECK_OK(setrlimit(RLIMIT_NOFILE, &limit));
    CHECK(error == EMFILE || error == EMSGSIZE);
    CHECK_EQ(recvmsg(ends[1], &message, MSG_DONTWAIT), sizeof text);
    CHECK_EQ(message.msg_controllen, 0);
}

static int bind_caller(const cpuset_t *mask)
{
    return cpuset_setaffinity(CPU_LEVEL_WHICH, CPU_WHICH_TID, -1, sizeof *mask, mask);
}

TEST(binding_is_never_narrowed)
{
    cpuset_t mask = {0};
    CHECK_FAILS(bind_caller(&mask), EDEADLK);
    CPU_SET((size_t)sched_getcpu(), &mask);
    CHECK_OK(bind_caller(&mask));
    CPU_SET(CPU_SETSIZE - 1, &mask);
    CHECK_FAILS(bind_caller(&mask), EINVAL);
}

static int set_domains(const domainset_t *mask, int policy)
{
    return cpuset_setdomain(CPU_LEVEL_WHICH, CPU_WHICH_TID, -1, sizeof *mask, mask, policy);
}

TEST(domain_policy_reads_back)
{
    domainset_t mask = {0};
    CHECK_FAILS(set_domains(&mask, DOMAINSET_POLICY_PREFER), EDEADLK);
    DOMAINSET_SET(0, &mask);
    for (int asked = DOMAINSET_POLICY_ROUNDROBIN; asked <= DOMAINSET_POLICY_INTERLEAVE; asked++) {
        int got = 0;
        if (set_domains(&mask, asked) != 0 && (errno == EPERM || errno == ENOSYS))
            test_skip("needs set_mempolicy");
        CHECK_OK(cpuset_getdomain(CPU_LEVEL_WHICH, CPU_WHICH_TID, -1, sizeof mask, &mask, &got));
        CHECK_EQ(got, asked);
        CHECK(DOMAINSET_ISSET(0, &mask));
    }
    DOMAINSET_SET(MAXMEMDOM, &mask);
    CHECK_FAILS(set_domains(&mask, DOMAINSET_POLICY_FIRSTTOUCH), EINVAL);
}

TEST(thread_record_splits_a_name_of_nineteen_bytes)
{
    const int mib[] = {CTL_KERN, KERN_PROC, KERN_PROC_PID | KERN_PROC_INC_THREAD, getpid()};
    struct kinfo_proc threads[4];
    size_t size = 1;
    pthread_set_name_np(pthread_self(), "0123456789abcdefghijkl");
    CHECK_FAILS(sysctl(mib, COUNT(mib), threads, &size, NULL, 0), ENOMEM);
    size = sizeof threads;
    CHECK_OK(sysctl(mib, COUNT(mib), threads, &size, NULL, 0));
    CHECK_EQ(threads[0].ki_tid, pthread_getthreadid_np());
    CHECK_EQ(threads[0].ki_stat, SRUN);
    CHECK_STR(threads[0].ki_tdname, "0123456789abcdef");
    CHECK_STR(threads[0].ki_moretdname, "ghi");
    CHECK(strncmp(threads[0].ki_comm, "test_freebsd", 12) == 0);
}
