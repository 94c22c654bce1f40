/* A spinning set leaves the rest of its process alone. */
#include "pollset/spin_fixture.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/time.h>

/* The kernel restarts none of these three, so any interruption shows. Work that it puts off until
 * after a close comes within some tens of milliseconds. */
static void sleep_undisturbed(int milliseconds)
{
    const int own = epoll_create1(0);
    CHECK_EQ(epoll_wait(own, &(struct epoll_event){0}, 1, milliseconds), 0);
    CHECK_OK(close(own));

    sigset_t none;
    CHECK_OK(sigemptyset(&none));
    CHECK(sigtimedwait(&none, NULL, &(struct timespec){.tv_nsec = 1000000}) < 0);
    CHECK_EQ(errno, EAGAIN);

    const struct pair pair = open_pair();
    const struct timeval timeout = {.tv_usec = 1000};
    CHECK_OK(fabosd_fd_set_blocking(pair.near, true, NULL));
    CHECK_OK(setsockopt(pair.near, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout));
    CHECK(recv(pair.near, &(char){0}, 1, 0) < 0);
    CHECK_EQ(errno, EAGAIN);
    close_pair(pair);
}

TEST(closing_interrupts_no_call_of_the_program)
{
    const struct watched watched = open_watched();
    expect_ring(&watched);
    fabosd_pollset_close(watched.set);
    sleep_undisturbed(200);
}

static atomic_bool closed;

static void *use_and_close(void *arg)
{
    struct watched *watched = arg;
    for (int i = 0; i < test_rounds(50); i++) {
        take_over_and_exit(watched);
        fabosd_pollset_close(open_set());
        CHECK_OK(poll(NULL, 0, 1));
    }
    fabosd_pollset_close(watched->set);
    closed = true;
    return NULL;
}

TEST(other_threads_use_of_a_set_interrupts_no_call_of_its_opener)
{
    struct watched watched = open_watched();
    expect_ring(&watched);
    pthread_t thread;
    CHECK_OK(pthread_create(&thread, NULL, use_and_close, &watched));
    while (!closed)
        sleep_undisturbed(5);
    sleep_undisturbed(200);
    CHECK_OK(pthread_join(thread, NULL));
}

static void close_and_spin_anew(void *inherited)
{
    fabosd_pollset_close(inherited);
    const struct watched watched = open_watched();
    expect_ring(&watched);
    CHECK_EQ(count_rings(), 1);
    fabosd_pollset_close(watched.set);
}

/* The child shares the memory of the parent's rings, that of the spare one too. */
TEST(forked_child_leaves_the_parents_doorbells_alone)
{
    const struct watched watched = open_watched();
    fabosd_pollset_close(open_set());
    expect_ring(&watched);
    child_finish(child_start(close_and_spin_anew, watched.set));
    expect_byte_at_once(&watched);
    expect_ring(&watched);
    const struct watched next = open_watched();
    expect_ring(&next);
    CHECK_EQ(count_rings(), 2);
    fabosd_pollset_close(next.set);
    fabosd_pollset_close(watched.set);
}

static void close_when_told(void *arg)
{
    const struct watched *watched = arg;
    CHECK(is_readable(watched->pair.far, PATIENCE));
    close_and_spin_anew(watched->set);
}

static void fork_and_exit(void *done)
{
    struct watched watched = {open_set(), *(struct pair *)done};
    if (fork() == 0) {
        close_when_told(&watched);
        put_byte(watched.pair.far);
        _exit(EXIT_SUCCESS);
    }
}

/* Then the ring's memory is gone, and to read it is SIGBUS. A daemon starts like this. */
TEST(forked_child_closes_a_set_whose_opener_has_exited)
{
    struct pair pair = open_pair();
    child_finish(child_start(fork_and_exit, &pair));
    CHECK_OK(close(pair.far));
    put_byte(pair.near);
    CHECK_OK(fabosd_fd_set_blocking(pair.near, true, NULL));
    take_byte(pair.near);
}
