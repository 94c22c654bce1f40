/* fabosd run: bind, then exec. */
#include "command.h"

#include <unistd.h>

enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

static int run(struct arguments *args)
{
    const char *cpus_argument = NULL;
    char **program = NULL;
    uint32_t flags = 0;
    for (int code; program == NULL && (code = next_argument(args)) != ARGUMENTS_END;) {
        if (code == 'b')
            flags |= FABOSD_BIND_BEST_EFFORT;
        else if (cpus_argument == NULL && !args->past_options)
            cpus_argument = args->value;
        else
            program = &args->words[optind - 1];
    }
    if (cpus_argument == NULL)
        fail_usage("no CPUs were given");
    if (program == NULL)
        fail_usage("no program was given");

    const struct fabosd_cpuset cpus = resolve_cpus(cpus_argument);
    struct fabosd_bind_report report;
    check_binding(fabosd_bind_thread(0, &cpus, flags, &report), &cpus, &report);

    execvp(program[0], program);
    const int error = errno;
    complain("cannot run '%s': %s", program[0], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

const struct command run_command = {
    .name = "run",
    .summary = "bind to CPUs, then run a program",
    .help = "Usage: fabosd run [OPTIONS] CPUS [--] PROGRAM [ARGUMENT...]\n"
            "\n"
            "Binds to CPUS, then runs the program. If any CPU cannot be had, nothing is run.\n"
            "'fabosd calc --help' describes CPUS.\n"
            "\n"
            "Options:\n"
            "  --best-effort   drop the CPUs that cannot be had, with a warning\n"
            "\n"
            "Exit status: the program's, or 125 if fabosd failed, 126 if the program could\n"
            "not be run, 127 if it was not found.\n"
            "\n"
            "Examples:\n"
            "  fabosd run 0-7:2,12 -- ./server --port 7000\n"
            "  fabosd run --best-effort @cpus.txt make -j8\n",
    .options = (const struct option[]){{"best-effort", no_argument, NULL, 'b'}, {0}},
    .main = run,
    .exits_like_env = true,
};
