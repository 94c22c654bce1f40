/* A host that has closed its standard descriptors, and prints to them all the same. */
#include "shm/segments.h"
#include "support/faults.h"

#include <fcntl.h>
#include <unistd.h>

/* Stands for another thread, which may print between any two calls of the library. */
static int print(const char *call, const char *path)
{
    (void)call;
    (void)path;
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        (void)!write(fd, "stray!!\n", 8);
    return 0;
}

static void share_while_printing(void *arg)
{
    (void)arg;
    struct fabosd_shm *shm[3];
    CHECK_OK(close(STDIN_FILENO) | close(STDOUT_FILENO) | close(STDERR_FILENO));
    fault_set_hook(print);
    shm[0] = create(NULL);
    shm[1] = attach(NULL);
    CHECK_OK(fabosd_shm_attach_fd(&shm[2], fabosd_shm_fd(shm[0]), NULL));

    struct fabosd_listener *listener = NULL;
    struct fabosd_channel *ends[2];
    struct fabosd_shm *passed = NULL;
    fault_stop();
    CHECK_OK(fabosd_listener_open(&listener, name + 1));
    CHECK_OK(fabosd_channel_connect(&ends[0], name + 1));
    CHECK_OK(fabosd_channel_accept(&ends[1], listener));
    fabosd_listener_close(listener);
    fault_set_hook(print);
    CHECK_OK(fabosd_channel_send_shm(ends[0], shm[0]));
    CHECK_OK(fabosd_channel_receive_shm(&passed, ends[1], NULL));
    fault_stop();

    CHECK(is_zero(passed));
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        CHECK_EQ(fcntl(fd, F_GETFD), -1);
    fabosd_shm_close(passed);
    for (size_t i = 0; i < COUNT(shm); i++)
        fabosd_shm_close(shm[i]);
}

TEST(no_output_reaches_a_segment_at_any_moment)
{
    child_finish(child_start(share_while_printing, NULL));
}
