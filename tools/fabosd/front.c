/* The program that stands before the command, where the build makes that a module.
 *
 * Loading hwloc, libnuma and Jansson takes half as long as all of taskset, and a plain
 * `fabosd run CPUS PROGRAM` needs none of them. So that alone is tried here, with only libc.
 * Everything else goes to the module, and so does any failure, which it meets again and explains.
 */
#include <fabosd.h>

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
    EXIT_LIKE_ENV = 125
};

static void try_plain_run(int argc, char **argv)
{
    if (argc < 4 || strcmp(argv[1], "run") != 0)
        return;
    char **program = argv + (strcmp(argv[3], "--") == 0 ? 4 : 3);
    struct fabosd_cpuset cpus;
    if (program[0] != NULL && program[0][0] != '-' &&
        fabosd_cpuset_parse(&cpus, argv[2], NULL) == 0 &&
        fabosd_bind_thread(0, &cpus, 0, NULL) == 0)
        execvp(program[0], program);
}

/* $ORIGIN needs /proc; this goes by the path that the program was started with. Whoever starts a
 * privileged program must not choose what it loads. */
static void *load_beside_start_path(void)
{
    const char *started =
        (const char *)getauxval(AT_EXECFN); /* NOLINT(performance-no-int-to-ptr) */
    char path[PATH_MAX + sizeof MODULE_FROM_PROGRAM];
    if (getauxval(AT_SECURE) != 0 || started == NULL || realpath(started, path) == NULL)
        return NULL;
    memcpy(strrchr(path, '/') + 1, MODULE_FROM_PROGRAM, sizeof MODULE_FROM_PROGRAM);
    return dlopen(path, RTLD_LAZY);
}

/* An installed tree can move as a whole, and the program can be copied out of one that has not. */
static void *load_module(void)
{
    void *module = dlopen("$ORIGIN/" MODULE_FROM_PROGRAM, RTLD_LAZY);
    if (module != NULL)
        return module;
    char reason[1024];
    (void)snprintf(reason, sizeof reason, "%s", dlerror());
    module = load_beside_start_path();
    if (module == NULL)
        module = dlopen(MODULE_AS_INSTALLED, RTLD_LAZY);
    if (module == NULL)
        (void)fprintf(stderr,
                      "fabosd: cannot load the rest of this command: %s\n"
                      "hint: it belongs at " MODULE_FROM_PROGRAM " from this program's folder, "
                      "and needs hwloc, libnuma and Jansson\n",
                      reason);
    return module;
}

int main(int argc, char **argv)
{
    try_plain_run(argc, argv);

    void *module = load_module();
    if (module == NULL)
        return EXIT_LIKE_ENV;
    int (*entry)(int, char **) = NULL;
    *(void **)&entry = dlsym(module, "main"); /* ISO C has no cast for this */
    if (entry != NULL)
        return entry(argc, argv);
    (void)fprintf(stderr, "fabosd: %s\n", dlerror());
    return EXIT_LIKE_ENV;
}
