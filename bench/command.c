/* Starting a bound program, beside taskset and hwloc-bind. The build defines their paths. */
#include "harness.h"

#include <fabosd.h>

#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

enum {
    WORDS_MAX = 8
};

/* The environment is nearly empty, which spares the peers the loading of a locale. */
struct start {
    const char *words[WORDS_MAX];
    const char *variables[2];
};

static void need_cpu_0(const void *arg)
{
    (void)arg;
    if (fabosd_current_cpu() != 0)
        bench_unavailable("needs CPU 0");
}

static void start(const void *arg, uint64_t count)
{
    const struct start *start = arg;
    const char *const variables[] = {"PATH=/usr/bin:/bin", start->variables[0], start->variables[1],
                                     NULL};
    /* posix_spawn() writes to none of the strings, but its prototype lacks the const. */
    char *words[WORDS_MAX];
    char *environment[4];
    memcpy(words, start->words, sizeof words);
    memcpy(environment, variables, sizeof environment);
    while (count--) {
        pid_t pid = 0;
        int status = 0;
        BENCH_CHECK(posix_spawn(&pid, start->words[0], NULL, NULL, words, environment) == 0);
        BENCH_CHECK(waitpid(pid, &status, 0) == pid && status == 0);
    }
}

void bench_rows(void)
{
    static const struct start list = {.words = {FABOSD, "run", "0", "--", "true"}};
    static const struct start taskset = {.words = {TASKSET, "-c", "0", "true"}};
    bench_row(&(struct bench_row){
        .name = "fabosd run 0 -- true",
        .rounds = 101,
        .contenders = {
            {.name = "fabosd", .arg = &list, .setup = need_cpu_0, .run = start},
            {.name = "taskset", .arg = &taskset, .setup = need_cpu_0, .run = start, .within = 1.5},
        }});

    static const struct start core = {.words = {FABOSD, "run", "core:0", "--", "true"}};
    static const struct start hwloc = {.words = {HWLOC_BIND, "core:0", "--", "true"}};
    static const struct start bare = {{HWLOC_BIND, "core:0", "--", "true"},
                                      {"HWLOC_PLUGINS_PATH=/dev/null"}};
    static const struct start tuned = {
        {HWLOC_BIND, "core:0", "--", "true"},
        {"HWLOC_PLUGINS_PATH=/dev/null", "HWLOC_COMPONENTS=-linuxio"}};
    bench_row(&(struct bench_row){
        .name = "fabosd run core:0 -- true",
        .rounds = 41,
        .contenders = {
            {.name = "fabosd", .arg = &core, .run = start},
            {.name = "hwloc-bind", .arg = &hwloc, .run = start, .faster = 2.5},
            {.name = "hwloc-bind without plugins", .arg = &bare, .run = start, .faster = 2.5},
            {.name = "hwloc-bind without plugins and I/O", .arg = &tuned, .run = start},
        }});
}
