/* The start-up race: threads hammer mmap() and munmap() while a provider is loaded, opens a memory
 * monitor, closes it and is unloaded. Each round is a new process. */
#include "plugin.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))

enum {
    THREADS_MAX = 1024,
    SKIP = 77
};

static unsigned thread_count = 16;
static unsigned rounds = 3;
static unsigned seconds = 100;
static struct fabosd_memmon_opts opts;

static pthread_barrier_t start;
static atomic_ulong laps;
static atomic_bool stop;

static _Noreturn void fail(int line, const char *condition)
{
    (void)fprintf(stderr, "%s:%d: %s (errno %d)\n", __FILE__, line, condition, errno);
    _exit(1);
}

static void *map(size_t size, int flags, int fd)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | flags, fd, 0);
}

static void lap(void *stamp)
{
    const size_t page = fabosd_page_size();
    errno = EDOM;
    void *volatile *mapping = map(page, MAP_ANON, -1);
    REQUIRE(mapping != MAP_FAILED && errno == EDOM && *mapping == NULL);
    *mapping = stamp;
    REQUIRE(map(0, MAP_ANON, -1) == MAP_FAILED && errno == EINVAL);
    REQUIRE(map(page, 0, INT32_MAX) == MAP_FAILED && errno == EBADF);
    REQUIRE(munmap((void *)mapping, 0) == -1 && errno == EINVAL);

    void *volatile block = malloc(page);
    free(block);
    errno = EDOM;
    REQUIRE(*mapping == stamp && munmap((void *)mapping, page) == 0 && errno == EDOM);
}

static void *hammer(void *stamp)
{
    (void)pthread_barrier_wait(&start);
    /* Yielding now and then lets the provider get on where there are few CPUs. */
    while (!stop) {
        lap(stamp);
        if (++laps % 16 == 0)
            sched_yield();
    }
    return NULL;
}

static void await_laps(void)
{
    for (const unsigned long before = laps; laps - before < thread_count;)
        sched_yield();
}

static void note_report(void *reported, void *addr, size_t size)
{
    (void)size;
    *(void **)reported = addr;
}

static void use_provider(const struct plugin *provider)
{
    struct fabosd_memmon *mon = NULL;
    const int rc = provider->open(&mon, &opts);
    if (opts.backend == FABOSD_MEMMON_UFFD && (rc == -ENOSYS || rc == -EPERM)) {
        (void)fprintf(stderr, "SKIP: no userfaultfd\n");
        _exit(SKIP);
    }
    errno = -rc;
    REQUIRE(rc == 0);

    void *page = map(1, MAP_ANON, -1);
    void *reported = NULL;
    REQUIRE(page != MAP_FAILED);
    errno = -provider->watch(mon, page, 1);
    REQUIRE(errno == 0);
    await_laps();
    REQUIRE(munmap(page, 1) == 0);
    while (provider->drain(mon, note_report, &reported) == -EAGAIN && reported == NULL)
        sched_yield();
    REQUIRE(reported == page);
    provider->close(mon);
}

static int status_of(pid_t child)
{
    int status = 0;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static _Noreturn void run_round(void)
{
    static pthread_t threads[THREADS_MAX];
    static char stamps[THREADS_MAX];
    alarm(seconds);
    REQUIRE(pthread_barrier_init(&start, NULL, thread_count) == 0);
    for (unsigned i = 0; i < thread_count; i++)
        REQUIRE(pthread_create(&threads[i], NULL, hammer, &stamps[i]) == 0);
    await_laps();

    void *object = dlopen(PLUGIN, RTLD_NOW);
    REQUIRE(object != NULL);
    use_provider(dlsym(object, "plugin"));
    REQUIRE(dlclose(object) == 0);
#ifdef __GLIBC__ /* musl never unloads */
    REQUIRE(dlopen(PLUGIN, RTLD_NOW | RTLD_NOLOAD) == NULL);
#endif
    await_laps();

    stop = true;
    for (unsigned i = 0; i < thread_count; i++)
        REQUIRE(pthread_join(threads[i], NULL) == 0);
    const pid_t child = fork(); /* no fork handler of the provider may be left */
    if (child == 0)
        _exit(0);
    _exit(status_of(child));
}

static _Noreturn void usage(void)
{
    (void)fprintf(stderr, "usage: startup_race [-t THREADS] [-r ROUNDS] [-s SECONDS_A_ROUND] "
                          "uffd|hooks\n(hooks needs LD_PRELOAD; at most 1024 threads)\n");
    exit(2);
}

static unsigned number(const char *text, long max)
{
    char *end = NULL;
    const long value = strtol(text, &end, 10);
    if (*end != '\0' || value < 1 || value > max)
        usage();
    return (unsigned)value;
}

int main(int argc, char **argv)
{
    if (getenv("FABOSD_TEST_SLOWDOWN") != NULL)
        rounds = 1;
    for (int option; (option = getopt(argc, argv, "t:r:s:")) != -1;) {
        if (option == 't')
            thread_count = number(optarg, THREADS_MAX);
        else if (option == 'r')
            rounds = number(optarg, INT32_MAX);
        else if (option == 's')
            seconds = number(optarg, INT32_MAX);
        else
            usage();
    }
    const char *name = optind == argc - 1 ? argv[optind] : "";
    if (strcmp(name, "uffd") != 0 && strcmp(name, "hooks") != 0)
        usage();
    opts.backend = strcmp(name, "uffd") == 0 ? FABOSD_MEMMON_UFFD : FABOSD_MEMMON_HOOKS;

    for (unsigned round = 1; round <= rounds; round++) {
        const pid_t child = fork();
        if (child == 0)
            run_round();
        const int status = status_of(child);
        if (status != 0) {
            printf("round %u ended with status %d\n", round, status);
            return status == SKIP ? SKIP : 1;
        }
    }
    printf("%u rounds with %u threads\n", rounds, thread_count);
    return 0;
}
