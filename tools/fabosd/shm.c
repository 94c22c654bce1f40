/* fabosd shm: list segments, and remove the stale ones. */
#include "command.h"

static const char *const state_names[] = {
    [FABOSD_SHM_LIVE] = "live",
    [FABOSD_SHM_UNFINISHED] = "unfinished",
    [FABOSD_SHM_KEPT] = "kept",
    [FABOSD_SHM_STALE] = "stale",
    [FABOSD_SHM_UNPROVEN] = "unproven",
    [FABOSD_SHM_FOREIGN] = "foreign",
    [FABOSD_SHM_UNREADABLE] = "unreadable",
};

static void add_segment(void *array, const char *name, const struct fabosd_shm_info *info)
{
    append_json(array, json_pack("{so ss sI so so so}", "name", text_to_json(name), "state",
                                 state_names[info->state], "size", (json_int_t)info->size, "uid",
                                 info->uid != (uid_t)-1 ? json_integer(info->uid) : json_null(),
                                 "mode", json_sprintf("%04o", (unsigned)info->mode), "creator",
                                 info->creator != 0 ? json_integer(info->creator) : json_null()));
}

static void print_number(long long number, bool known)
{
    if (known)
        printf("%8lld ", number);
    else
        printf("%8s ", "-");
}

static void print_segment(void *any, const char *name, const struct fabosd_shm_info *info)
{
    if (!*(bool *)any)
        puts("STATE            SIZE MODE      UID  CREATOR NAME");
    *(bool *)any = true;
    printf("%-10s %10s %04o ", state_names[info->state], size_text(info->size),
           (unsigned)info->mode);
    print_number(info->uid, info->uid != (uid_t)-1);
    print_number(info->creator, info->creator != 0);
    print_escaped(stdout, name, SIZE_MAX);
    (void)putchar('\n');
}

static void walk_segments(bool clean, uint32_t flags, bool json)
{
    bool any = false;
    json_t *segments = json ? allocated(json_array()) : NULL;
    fabosd_shm_visit *visit = json ? add_segment : print_segment;
    void *arg = json ? (void *)segments : &any;
    const int count = clean ? fabosd_shm_clean(flags, visit, arg) : fabosd_shm_list(visit, arg);
    /* Also after a failure, since what was removed before it is gone. */
    if (json && (count >= 0 || json_array_size(segments) > 0))
        print_json(json_pack("{sO}", clean ? "removed" : "segments", segments));
    json_decref(segments);
    if (count < 0)
        fail("cannot %s shared memory: %s", clean ? "clean" : "list",
             count == -ENOSYS ? "this system cannot list it" : strerror(-count));
    if (!json && clean)
        printf("removed %d stale segment%s\n", count, count == 1 ? "" : "s");
}

static int shm(struct arguments *args)
{
    static const char *const actions[] = {"list", "clean"};
    const char *action = NULL;
    bool json = false;
    uint32_t flags = 0;
    for (int code; (code = next_argument(args)) != ARGUMENTS_END;) {
        if (code == 'j')
            json = true;
        else if (code == 'a')
            flags |= FABOSD_SHM_ANY_USER;
        else
            take_operand(args, &action);
    }
    const bool clean = action != NULL && choose("action", action, actions, COUNT(actions)) == 1;
    if (action == NULL || (flags != 0 && !clean))
        fail_usage(action == NULL ? "say list or clean" : "--all-users goes with clean");

    walk_segments(clean, flags, json);
    return EXIT_SUCCESS;
}

const struct command shm_command = {
    .name = "shm",
    .summary = "list shared memory, or clean up after dead owners",
    .help = "Usage: fabosd shm list|clean [OPTIONS]\n"
            "\n"
            "'list' shows every POSIX shared memory segment. 'clean' removes this user's\n"
            "stale ones: those that the library made and whose owner is proved dead. It\n"
            "never touches a live or kept segment, or one of other software.\n"
            "\n"
            "Options:\n"
            "  --all-users         clean other users' too, where that is permitted\n"
            "  --json              print the segments as JSON\n"
            "\n"
            "Examples:\n"
            "  fabosd shm list\n"
            "  sudo fabosd shm clean --all-users\n",
    .options = (const struct option[]){{"all-users", no_argument, NULL, 'a'}, JSON_OPTION, {0}},
    .main = shm,
};
