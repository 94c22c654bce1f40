/* The program that stands before the command, where the build makes that a module.
 *
 * Loading hwloc, libnuma and Jansson takes half as long as all of taskset, and a plain
 * `fabosd run CPUS PROGRAM` needs none of them. So that alone is tried here, with only libc.
 * Everything else goes to the module, and so does any failure, which it meets again and explains.
 */
#include <fabosd.h>

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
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

static void *load_module(void)
{
    /* The first path lets an installed tree move. The second needs no /proc. */
    void *module = dlopen("$ORIGIN/" MODULE_FROM_PROGRAM, RTLD_LAZY);
    if (module != NULL)
        return module;
    char reason[1024];
    (void)snprintf(reason, sizeof reason, "%s", dlerror());
    module = dlopen(MODULE_AS_INSTALLED, RTLD_LAZY);
    if (module == NULL)
        (void)fprintf(stderr,
                      "fabosd: cannot load the rest of this command: %s\n"
                      "hint: it belongs at " MODULE_FROM_PROGRAM " from this program's folder\n",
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
