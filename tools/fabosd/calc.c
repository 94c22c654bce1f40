/* fabosd calc: print a CPU set in another form. */
#include "command.h"

enum format {
    LIST,
    MASK,
    KERNEL_MASK,
    MEMBER_COUNT,
    OMP_PLACES
};

static const char *const format_names[] = {"list", "mask", "kernel-mask", "count", "omp-places"};

/* Returns text to free(). */
static char *render(const struct fabosd_cpuset *cpus, enum format format)
{
    static const enum fabosd_cpuset_style styles[] = {FABOSD_CPUSET_LIST, FABOSD_CPUSET_MASK,
                                                      FABOSD_CPUSET_KERNEL_MASK};
    const size_t size = FABOSD_CPU_MAX * sizeof "{8191},";
    char *text = allocated(calloc(1, size));
    if (format == MEMBER_COUNT) {
        (void)snprintf(text, size, "%d", fabosd_cpuset_count(cpus));
    } else if (format == OMP_PLACES) {
        size_t length = 0;
        for (int cpu = fabosd_cpuset_next(cpus, -1); cpu >= 0; cpu = fabosd_cpuset_next(cpus, cpu))
            length +=
                (size_t)snprintf(text + length, size - length, "%s{%d}", length ? "," : "", cpu);
    } else {
        (void)fabosd_cpuset_format(cpus, styles[format], text, size);
    }
    return text;
}

static json_t *render_json(const struct fabosd_cpuset *cpus, enum format format)
{
    char *text = render(cpus, format);
    json_t *string = text_to_json(text);
    free(text);
    return string;
}

static int calc(struct arguments *args)
{
    const char *cpus_argument = NULL;
    enum format format = LIST;
    bool json = false;
    for (int code; (code = next_argument(args)) != ARGUMENTS_END;) {
        if (code == 'f')
            format = (enum format)choose("format", args->value, format_names, COUNT(format_names));
        else if (code == 'j')
            json = true;
        else
            take_operand(args, &cpus_argument);
    }
    if (cpus_argument == NULL)
        fail_usage("no CPUs were given");

    const struct fabosd_cpuset cpus = resolve_cpus(cpus_argument);
    if (json) {
        print_json(json_pack("{so si so so so}", "cpus", render_json(&cpus, LIST), "count",
                             fabosd_cpuset_count(&cpus), "mask", render_json(&cpus, MASK),
                             "kernel_mask", render_json(&cpus, KERNEL_MASK), "omp_places",
                             render_json(&cpus, OMP_PLACES)));
    } else {
        char *text = render(&cpus, format);
        puts(text);
        free(text);
    }
    return EXIT_SUCCESS;
}

const struct command calc_command = {
    .name = "calc",
    .summary = "work out a CPU set, and print it as a list or a mask",
    .help = "Usage: fabosd calc [OPTIONS] CPUS\n"
            "\n"
            "Prints a CPU set. CPU numbers need not exist on this machine.\n"
            "\n"
            "CPUS is one of:\n"
            "  0-7:2,12        a list of N, N-M, N-M:STRIDE and N-M:USED/GROUP\n"
            "  0x1055          a mask; also hwloc's 0x1,0x0 and the kernel's mask:1,00000000\n"
            "  all, +0-3       the inherited binding; its first four CPUs\n"
            "  @FILE           any of these from a file, where # starts a comment\n"
            "\n"
            "Options:\n"
            "  --format FORMAT  list (the default), mask, kernel-mask, count or omp-places\n"
            "  --json           all formats at once\n"
            "\n"
            "Examples:\n"
            "  fabosd calc --format mask 0-7:2,12\n"
            "  fabosd calc mask:$(cat /proc/irq/24/smp_affinity)\n",
    .options = (const struct option[]){{"format", required_argument, NULL, 'f'},
                                       {"json", no_argument, NULL, 'j'},
                                       {0}},
    .main = calc,
};
