/* fabosd show: where a process's threads and memory really are. */
#include "command.h"

#include <time.h>
#include <unistd.h>

#define WATCH_NS FABOSD_MSEC(100)

struct thread {
    struct fabosd_thread_info info;
    struct fabosd_cpuset place; /* its last CPU */
    bool busy;
};

struct process {
    pid_t pid;
    struct thread *threads; /* a run of the survey's */
    size_t count;
    struct fabosd_thread_info *before; /* the first look */
    int before_count;
    struct fabosd_mem_usage memory;
    int memory_error;
};

struct survey {
    struct process *processes;
    size_t process_count;
    struct thread *threads;
    size_t thread_count;
    struct fabosd_topo *topo; /* or NULL */
    json_t *warnings;
    bool incomplete;
};

/* ---- Looking ---- */

static void add_process(struct survey *survey, pid_t pid)
{
    for (size_t i = 0; i < survey->process_count; i++) {
        if (survey->processes[i].pid == pid)
            return;
    }
    struct process *process = &survey->processes[survey->process_count];
    process->pid = pid;
    process->before_count = fabosd_thread_list(&process->before, pid);
    if (process->before_count < 0) {
        complain("cannot show process %d: %s", (int)pid, strerror(-process->before_count));
        survey->incomplete = true;
        return;
    }
    process->memory_error = fabosd_mem_locate_process(&process->memory, pid);
    survey->process_count++;
}

/* Threads that crowd one CPU get little time each, but are always waiting for it. */
static bool is_busy(const struct process *process, const struct fabosd_thread_info *now)
{
    for (int i = 0; i < process->before_count; i++) {
        const struct fabosd_thread_info *before = &process->before[i];
        if (before->tid == now->tid)
            return (before->running && now->running) ||
                   now->cpu_time_ns - before->cpu_time_ns >= WATCH_NS / 2;
    }
    return false;
}

/* A process that has exited meanwhile is shown as it was. */
static void look_again(struct survey *survey, struct process *process)
{
    struct fabosd_thread_info *now = NULL;
    const int count = fabosd_thread_list(&now, process->pid);
    const bool watched = count > 0 && process->pid != getpid();
    if (count < 0)
        append_json(survey->warnings, json_sprintf("process %d has exited", (int)process->pid));
    process->count = (size_t)(count > 0 ? count : process->before_count);
    survey->threads = allocated(realloc(
        survey->threads, (survey->thread_count + process->count + 1) * sizeof *survey->threads));
    for (size_t i = 0; i < process->count; i++) {
        struct thread *thread = &survey->threads[survey->thread_count++];
        *thread = (struct thread){.info = count > 0 ? now[i] : process->before[i]};
        thread->busy = watched && is_busy(process, &thread->info);
        (void)fabosd_cpuset_add(&thread->place, thread->info.last_cpu);
    }
    free(now);
    free(process->before);
}

static void watch(struct survey *survey)
{
    if (survey->process_count > 1 || survey->processes[0].pid != getpid())
        (void)nanosleep(&(struct timespec){.tv_nsec = WATCH_NS}, NULL);
    for (size_t i = 0; i < survey->process_count; i++)
        look_again(survey, &survey->processes[i]);
    struct thread *next = survey->threads;
    for (size_t i = 0; i < survey->process_count; next += survey->processes[i++].count)
        survey->processes[i].threads = next;
}

/* Warns if `first` is the first of several busy threads on its core. */
static void check_core(struct survey *survey, size_t first, struct fabosd_cpuset *checked)
{
    enum {
        NAMED = 6
    };
    struct fabosd_topo_object core = {.cpus = survey->threads[first].place};
    struct fabosd_cpuset index;
    if (survey->topo != NULL &&
        fabosd_topo_find(&index, survey->topo, FABOSD_TOPO_CORE, &core.cpus) > 0)
        (void)fabosd_topo_get(&core, survey->topo, FABOSD_TOPO_CORE,
                              fabosd_cpuset_next(&index, -1));
    fabosd_cpuset_or(checked, checked, &core.cpus);

    char ids[NAMED * 16] = "";
    int count = 0;
    for (size_t i = first; i < survey->thread_count; i++) {
        const struct thread *thread = &survey->threads[i];
        if (!thread->busy || !fabosd_cpuset_intersects(&thread->place, &core.cpus) ||
            ++count > NAMED)
            continue;
        const size_t length = strlen(ids);
        (void)snprintf(ids + length, sizeof ids - length, "%s%d", length > 0 ? ", " : "",
                       (int)thread->info.tid);
    }
    if (count > 1)
        append_json(survey->warnings,
                    json_sprintf("%d busy threads share the core of CPU %s: %s%s", count,
                                 list_text(&core.cpus), ids, count > NAMED ? ", ..." : ""));
}

static void check_sharing(struct survey *survey)
{
    struct fabosd_cpuset checked = {0};
    for (size_t i = 0; i < survey->thread_count; i++) {
        if (survey->threads[i].busy &&
            !fabosd_cpuset_is_subset(&survey->threads[i].place, &checked))
            check_core(survey, i, &checked);
    }
}

/* ---- Reporting ---- */

static json_t *memory_json(const struct process *process)
{
    if (process->memory_error != 0)
        return json_null();
    const struct fabosd_cpuset *nodes = &process->memory.nodes;
    json_t *all = allocated(json_array());
    for (int n = fabosd_cpuset_next(nodes, -1); n >= 0; n = fabosd_cpuset_next(nodes, n))
        append_json(all,
                    json_pack("{si sI}", "node", n, "bytes", (json_int_t)process->memory.bytes[n]));
    return all;
}

static json_t *thread_json(const struct thread *thread)
{
    const struct fabosd_thread_info *info = &thread->info;
    return json_pack(
        "{si so so so sb}", "tid", (int)info->tid, "name", text_to_json(info->name), "cpus",
        text_to_json(fabosd_cpuset_is_empty(&info->cpus) ? NULL : list_text(&info->cpus)),
        "last_cpu", info->last_cpu >= 0 ? json_integer(info->last_cpu) : json_null(), "busy",
        thread->busy);
}

static void print_survey_json(const struct survey *survey)
{
    json_t *processes = allocated(json_array());
    for (size_t i = 0; i < survey->process_count; i++) {
        const struct process *process = &survey->processes[i];
        json_t *threads = allocated(json_array());
        for (size_t k = 0; k < process->count; k++)
            append_json(threads, thread_json(&process->threads[k]));
        append_json(processes, json_pack("{si so so}", "pid", (int)process->pid, "threads", threads,
                                         "memory", memory_json(process)));
    }
    print_json(json_pack("{so sO}", "processes", processes, "warnings", survey->warnings));
}

static void print_memory(const struct process *process)
{
    const struct fabosd_cpuset *nodes = &process->memory.nodes;
    int column = printf("process %d, memory:", (int)process->pid);
    if (process->memory_error != 0 || fabosd_cpuset_is_empty(nodes))
        printf(" %s", process->memory_error == 0 ? "none" : "unknown");
    for (int n = fabosd_cpuset_next(nodes, -1); n >= 0; n = fabosd_cpuset_next(nodes, n)) {
        if (column > 56)
            column = printf("\n ");
        column += printf(" %s on node %d%s", size_text(process->memory.bytes[n]), n,
                         n < fabosd_cpuset_last(nodes) ? "," : "");
    }
    (void)putchar('\n');
}

static void print_thread(const struct thread *thread, size_t index)
{
    const struct fabosd_thread_info *info = &thread->info;
    printf("%c %8d  ", seat_mark(index), (int)info->tid);
    print_column(info->name, 17);
    print_column(thread->busy ? "busy" : "-", 6);
    print_column(info->last_cpu >= 0 ? list_text(&thread->place) : "-", 6);
    puts(fabosd_cpuset_is_empty(&info->cpus) ? "unknown" : list_text(&info->cpus));
}

static void print_survey(const struct survey *survey)
{
    struct seat *seats = allocated(calloc(survey->thread_count + 1, sizeof *seats));
    for (size_t i = 0, index = 0; i < survey->process_count; i++) {
        const struct process *process = &survey->processes[i];
        printf("%s", i > 0 ? "\n" : "");
        print_memory(process);
        puts("       TID  NAME             BUSY  LAST  CPUS");
        for (size_t k = 0; k < process->count; k++, index++) {
            print_thread(&process->threads[k], index);
            seats[index] = (struct seat){&process->threads[k].place, !process->threads[k].busy};
        }
    }
    if (survey->topo != NULL)
        print_map(survey->topo, seats, survey->thread_count);
    free(seats);
}

static void report(struct survey *survey, bool json)
{
    struct fabosd_error err;
    watch(survey);
    hide_plugins();
    if (fabosd_topo_open(&survey->topo, NULL, &err) != 0)
        append_json(survey->warnings, text_to_json(err.message));
    restore_plugins();
    check_sharing(survey);
    if (json)
        print_survey_json(survey);
    else
        print_survey(survey);

    size_t i;
    const json_t *warning;
    json_array_foreach (survey->warnings, i, warning)
        warn("%s", json_string_value(warning));
    fabosd_topo_close(survey->topo);
    free(survey->threads);
}

static int show(struct arguments *args)
{
    static struct survey survey;
    survey.processes = allocated(calloc((size_t)args->count, sizeof *survey.processes));
    survey.warnings = allocated(json_array());
    bool json = false;
    for (int code; (code = next_argument(args)) != ARGUMENTS_END;) {
        if (code == 'j')
            json = true;
        else
            add_process(&survey, parse_number("PID", args->value, 1, INT32_MAX));
    }
    if (survey.process_count == 0 && !survey.incomplete)
        add_process(&survey, getpid());
    if (survey.process_count > 0)
        report(&survey, json);
    json_decref(survey.warnings);
    free(survey.processes);
    return survey.incomplete ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command show_command = {
    .name = "show",
    .summary = "show where threads are bound and run, and where their memory is",
    .help = "Usage: fabosd show [--json] [PID...]\n"
            "\n"
            "Shows each thread's binding and last CPU, each process's memory by node, and a\n"
            "map of who ran where. It watches for 100 ms, and warns if busy threads share a\n"
            "core. Without a PID it shows itself: what a program started here would get.\n"
            "\n"
            "Examples:\n"
            "  fabosd show $(pgrep solver)\n"
            "  fabosd run node:1 fabosd show\n",
    .options = (const struct option[]){JSON_OPTION, {0}},
    .main = show,
};
