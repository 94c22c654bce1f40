/* A spinning set leaves the rest of its process alone. */
#include "pollset/spin_fixture.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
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

static void take_the_rings_place(void *inherited)
{
    CHECK_EQ(count_rings(), 0);
    const size_t page = fabosd_page_size();
    char *pages[256]; /* enough to fill the holes where the parent has its rings */
    for (size_t i = 0; i < COUNT(pages); i++) {
        pages[i] = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
        CHECK(pages[i] != MAP_FAILED);
        *pages[i] = 1;
    }
    close_and_spin_anew(inherited);
    for (size_t i = 0; i < COUNT(pages); i++)
        CHECK_EQ(*pages[i], 1);
}

/* The child's ring is likely to get the address of the inherited one. */
static void spin_and_then_close(void *inherited)
{
    const struct watched first = open_watched();
    fabosd_pollset_close(inherited);
    const struct watched second = open_watched();
    expect_ring(&first);
    expect_ring(&second);
    CHECK_EQ(count_rings(), 2);
}

TEST(forked_child_keeps_what_it_has_at_the_address_of_its_parents_ring)
{
    struct fabosd_pollset *set = open_set();
    child_finish(child_start(spin_and_then_close, set));
    fabosd_pollset_close(open_set());
    child_finish(child_start(take_the_rings_place, set));
    fabosd_pollset_close(set);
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

/* A daemon starts like this. */
TEST(forked_child_closes_a_set_whose_opener_has_exited)
{
    struct pair pair = open_pair();
    child_finish(child_start(fork_and_exit, &pair));
    CHECK_OK(close(pair.far));
    put_byte(pair.near);
    CHECK_OK(fabosd_fd_set_blocking(pair.near, true, NULL));
    take_byte(pair.near);
}
