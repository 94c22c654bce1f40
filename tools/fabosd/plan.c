/* fabosd plan: show where each rank would go. */
#include "command.h"

static void print_plan_json(const struct fabosd_plan *plan)
{
    json_t *ranks = allocated(json_array());
    json_t *warnings = allocated(json_array());
    for (int i = 0; i < plan->rank_count; i++) {
        const struct fabosd_rank *rank = &plan->ranks[i];
        append_json(ranks,
                    json_pack("{si ss ss so}", "rank", i, "cpus", list_text(&rank->cpus), "nodes",
                              list_text(&rank->nodes), "device", text_to_json(rank->device)));
    }
    for (int i = 0; i < plan->warning_count; i++)
        append_json(warnings, text_to_json(plan->warnings[i]));
    print_json(json_pack("{so so}", "ranks", ranks, "warnings", warnings));
}

static int nodes_width(const struct fabosd_plan *plan)
{
    size_t widest = strlen("NODES ");
    for (int i = 0; i < plan->rank_count; i++) {
        const size_t width = strlen(list_text(&plan->ranks[i].nodes));
        widest = width > widest ? width : widest;
    }
    return (int)widest + 2;
}

static void print_plan(const struct fabosd_plan *plan, const struct fabosd_topo *topo)
{
    struct seat *seats = allocated(calloc((size_t)plan->rank_count, sizeof *seats));
    const bool devices = plan->ranks[0].device != NULL;
    const int width = nodes_width(plan);
    printf("   RANK  %-*s%sCPUS\n", width, "NODES", devices ? "DEVICE        " : "");
    for (int i = 0; i < plan->rank_count; i++) {
        const struct fabosd_rank *rank = &plan->ranks[i];
        seats[i].cpus = &rank->cpus;
        printf("%c %5d  ", seat_mark((size_t)i), i);
        printf("%-*s", width, fabosd_cpuset_is_empty(&rank->nodes) ? "-" : list_text(&rank->nodes));
        if (devices)
            print_column(rank->device, 14);
        puts(list_text(&rank->cpus));
    }
    print_map(topo, seats, (size_t)plan->rank_count);
    free(seats);
}

static int plan(struct arguments *args)
{
    struct selection selection = {0};
    struct planning planning = {0};
    bool json = false;
    for (int code; (code = next_argument(args)) != ARGUMENTS_END;) {
        if (code == 'j')
            json = true;
        else if (!take_planning_option(&planning, code, args->value) &&
                 !take_selection_option(&selection, code, args->value))
            take_operand(args, &selection.cpus);
    }
    if (planning.ranks == 0)
        fail_usage("--ranks was not given");

    struct fabosd_plan *made = make_plan(&planning, &selection);
    print_warnings(made);
    if (json)
        print_plan_json(made);
    else
        print_plan(made, selection.topo);
    fabosd_plan_close(made);
    fabosd_topo_close(selection.topo);
    return EXIT_SUCCESS;
}

const struct command plan_command = {
    .name = "plan",
    .summary = "share a machine's cores among the ranks of a job",
    .help = "Usage: fabosd plan --ranks N [OPTIONS] [CPUS]\n"
            "\n"
            "Gives each rank whole cores out of CPUS (by default 'all'), and draws the\n"
            "result. 'fabosd run --per-rank' follows the same plan.\n"
            "\n"
            "Options:\n" PLANNING_HELP SELECTION_HELP TOPOLOGY_HELP
            "  --json              print the plan as JSON\n"
            "\n"
            "Examples:\n"
            "  fabosd plan --ranks 8 --near nic --exclude core:0\n"
            "  fabosd plan --ranks 4 --near gpu --topology compute-node.xml --json\n",
    .options =
        (const struct option[]){
            PLANNING_OPTIONS, SELECTION_OPTIONS, TOPOLOGY_OPTION, JSON_OPTION, {0}},
    .main = plan,
};
