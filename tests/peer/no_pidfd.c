/* Peers where pidfd_open(2) is lacking or filtered. */
#include "../../src/linux/abi.h"
#include "peer/linux.h"
#include "support/machine.h"

#include <signal.h>
#include <string.h>

static char word[8] = "parent";

static void change_word(void)
{
    (void)strcpy(word, "child");
}

static void copy_and_wait(void *error)
{
    char copy[sizeof word];
    struct fabosd_peer *peer = NULL;
    refuse_call(FABOSD__NR_pidfd_open, *(const unsigned *)error);
    const int before = count_open_fds();
    const struct subject subject = copy_subject_start(change_word);
    CHECK_EQ(fabosd_peer_fd(subject.peer), -ENOSYS);
    CHECK_OK(fabosd_peer_probe(subject.peer, NULL));
    CHECK_OK(fabosd_peer_write(subject.peer, "w", (uintptr_t)word + 1, 1));
    CHECK_OK(fabosd_peer_read(subject.peer, copy, (uintptr_t)word, sizeof word));
    CHECK_STR(copy, "cwild");
    CHECK_EQ(fabosd_peer_wait(subject.peer, FABOSD_MSEC(1)), -ETIMEDOUT);

    CHECK_OK(kill(subject.pid, SIGKILL));
    CHECK_OK(fabosd_peer_wait(subject.peer, FABOSD_FOREVER));
    CHECK_EQ(fabosd_peer_open(&peer, subject.pid), -ESRCH);
    child_kill(subject.pid);
    CHECK_OK(fabosd_peer_wait(subject.peer, 0));
    CHECK_EQ(fabosd_peer_read(subject.peer, copy, (uintptr_t)word, 1), -ESRCH);
    CHECK_EQ(fabosd_peer_open(&peer, subject.pid), -ESRCH);
    subject_finish(&subject);
    CHECK_EQ(count_open_fds(), before);
}

TEST(copying_and_waiting_work_without_a_pidfd)
{
    child_finish(child_start(copy_and_wait, &(unsigned){ENOSYS}));
    child_finish(child_start(copy_and_wait, &(unsigned){EPERM}));
}

static bool main_thread_has_ended(void)
{
    char text[1024];
    CHECK(fabosd_file_read("/proc/self", "stat", text, sizeof text) > 0);
    return strstr(text, ") Z ") != NULL;
}

static void *outlive_main_thread(void *arg)
{
    struct fabosd_peer *peer = NULL;
    size_t page_size = 0;
    (void)arg;
    while (!main_thread_has_ended()) {
    }
    CHECK_EQ(fabosd_peer_open(&peer, fabosd_current_tid()), -ESRCH);
    CHECK_OK(fabosd_peer_open(&peer, getpid()));
    CHECK_EQ(fabosd_peer_wait(peer, 0), -ETIMEDOUT);

    /* Most files of /proc/self are empty now. */
    CHECK_OK(fabosd_page_size_at(&page_size, word));
    CHECK_EQ(page_size, fabosd_page_size());
    _exit(0);
}

static void end_main_thread(void *arg)
{
    pthread_t thread;
    refuse_call(FABOSD__NR_pidfd_open, ENOSYS);
    CHECK_OK(pthread_create(&thread, NULL, outlive_main_thread, arg));
    (void)syscall(SYS_exit, 0);
}

TEST(process_lives_on_after_its_main_thread)
{
    child_finish(child_start(end_main_thread, NULL));
}
