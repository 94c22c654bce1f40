/* fabosd set: rebind a running process. */
#include "command.h"

/* Thread ids are global, so a mistyped one could be anybody's. */
static void check_thread(pid_t pid, pid_t tid)
{
    struct fabosd_thread_info *threads = NULL;
    const int count = fabosd_thread_list(&threads, pid);
    if (count < 0)
        fail("cannot list the threads of process %d: %s", (int)pid, strerror(-count));
    bool found = false;
    for (int i = 0; i < count; i++)
        found |= threads[i].tid == tid;
    free(threads);
    if (!found) {
        complain("process %d has no thread %d", (int)pid, (int)tid);
        hint("'fabosd show %d' lists its threads", (int)pid);
        give_up();
    }
}

static int set(struct arguments *args)
{
    struct selection selection = {0};
    const char *process = NULL;
    pid_t tid = 0;
    uint32_t flags = 0;
    for (int code; (code = next_argument(args)) != ARGUMENTS_END;) {
        if (code == 'b')
            flags |= FABOSD_BIND_BEST_EFFORT;
        else if (code == 'T')
            tid = parse_number("--tid", args->value, 1, INT32_MAX);
        else if (!take_selection_option(&selection, code, args->value))
            take_operand(args, selection.cpus == NULL ? &selection.cpus : &process);
    }
    if (process == NULL)
        fail_usage("both CPUS and PID must be given");
    const pid_t pid = parse_number("PID", process, 1, INT32_MAX);
    const struct fabosd_cpuset cpus = resolve_cpus(&selection);
    if (tid != 0)
        check_thread(pid, tid);

    char who[32];
    struct fabosd_bind_report report;
    (void)snprintf(who, sizeof who, tid != 0 ? "thread %d" : "process %d", (int)(tid ? tid : pid));
    const int rc = tid != 0 ? fabosd_bind_thread(tid, &cpus, flags, &report)
                            : fabosd_bind_process(pid, &cpus, flags, &report);
    check_binding(rc, &cpus, &report, who);
    return EXIT_SUCCESS;
}

const struct command set_command = {
    .name = "set",
    .summary = "rebind a running process",
    .help = "Usage: fabosd set [OPTIONS] CPUS PID\n"
            "\n"
            "Binds every thread of the process to CPUS, also those that start meanwhile.\n"
            "After a failure all keep their old binding. 'fabosd calc --help' describes CPUS.\n"
            "\n"
            "Options:\n"
            "  --tid TID           rebind only this thread of the process\n" BEST_EFFORT_HELP
                SELECTION_HELP "\n"
            "Examples:\n"
            "  fabosd set node:1 4242\n"
            "  fabosd set --tid 4250 core:3 4242\n",
    .options =
        (const struct option[]){
            {"tid", required_argument, NULL, 'T'}, BEST_EFFORT_OPTION, SELECTION_OPTIONS, {0}},
    .main = set,
};
