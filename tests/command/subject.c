/* A process for the command to look at. `subject MODE [NAME]` sets itself up, prints "ready", and
 * lives until its standard input ends. */
#include <fabosd.h>

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static atomic_bool stopping;

static void must(int rc)
{
    if (rc < 0) {
        (void)fprintf(stderr, "subject: %s\n", strerror(-rc));
        _exit(EXIT_FAILURE);
    }
}

static void *nap(void *arg)
{
    (void)nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    return arg;
}

static void idle(void *arg, int index)
{
    (void)index;
    while (!stopping)
        nap(arg);
}

static void spin(void *arg, int index)
{
    (void)arg;
    (void)index;
    while (!stopping) {
    }
}

static void churn(void *arg, int index)
{
    (void)index;
    while (!stopping) {
        pthread_t threads[4];
        for (size_t i = 0; i < 4; i++)
            must(-pthread_create(&threads[i], NULL, nap, arg));
        for (size_t i = 0; i < 4; i++)
            must(-pthread_join(threads[i], NULL));
    }
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    const char *name = argc > 2 ? argv[2] : mode;
    struct fabosd_threads *group = NULL;
    struct fabosd_shm *shm = NULL;
    if (strstr(mode, "segment") != NULL) {
        const uint32_t flags = strcmp(mode, "kept-segment") == 0 ? FABOSD_SHM_KEEP : 0;
        must(fabosd_shm_create(&shm, name, 4096, &(struct fabosd_shm_opts){.flags = flags}));
        if (strcmp(mode, "live-segment") != 0)
            _exit(EXIT_SUCCESS);
    } else {
        fabosd_thread_body *body = !strcmp(mode, "spin")    ? spin
                                   : !strcmp(mode, "churn") ? churn
                                                            : idle;
        must(fabosd_threads_start(&group, 2, body, NULL,
                                  &(struct fabosd_threads_opts){.name = name}, NULL));
        must(fabosd_threads_release(group));
    }
    puts("ready");
    (void)fflush(stdout);
    while (getchar() != EOF) {
    }
    stopping = true;
    fabosd_threads_close(group);
    fabosd_shm_close(shm);
    return EXIT_SUCCESS;
}
