/* The host's main thread has ended, so Linux shows neither memory nor files under /proc/self. */
#include "support/test.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct fabosd_memmon_opts uffd = {.backend = FABOSD_MEMMON_UFFD};
static int monitor_result;

static int watch_a_large_block(void)
{
    struct fabosd_memmon *mon = NULL;
    const int rc = fabosd_memmon_open(&mon, &uffd);
    if (rc != 0)
        return rc;
    char *block = calloc(1, MIB);
    CHECK(block != NULL);
    CHECK_OK(fabosd_memmon_watch(mon, block, MIB));
    fabosd_memmon_close(mon);
    free(block);
    return 0;
}

static void await_the_main_threads_end(void)
{
    char text[64];
    while (fabosd_file_read("/proc/self", "statm", text, sizeof text) > 0 &&
           strncmp(text, "0 ", 2) != 0)
        (void)sched_yield();
}

static void *go_on_alone(void *unused)
{
    struct fabosd_shm *shm = NULL;
    struct fabosd_shm *attached = NULL;
    size_t page_size = 0;
    char name[48];
    (void)unused;
    (void)snprintf(name, sizeof name, "fabosd-test-alone-%d", (int)getpid());
    await_the_main_threads_end();
    CHECK_OK(fabosd_shm_create(&shm, name, 1, NULL));
    CHECK_OK(fabosd_shm_attach(&attached, name, NULL));
    CHECK_OK(fabosd_page_size_at(&page_size, fabosd_shm_addr(shm)));
    CHECK_EQ(page_size, fabosd_page_size());
    fabosd_shm_close(attached);
    fabosd_shm_close(shm);
    CHECK_EQ(watch_a_large_block(), monitor_result);
    _exit(EXIT_SUCCESS);
}

static void end_the_main_thread(void *unused)
{
    pthread_t thread;
    (void)unused;
    monitor_result = watch_a_large_block();
    CHECK_OK(pthread_create(&thread, NULL, go_on_alone, NULL));
    (void)syscall(SYS_exit, 0);
}

TEST(segments_page_sizes_and_watches_work_without_it)
{
    child_finish(child_start(end_the_main_thread, NULL));
}
