/* fabosd info: what works here, found out by trying it. */
#include "command.h"

#include <unistd.h>

enum {
    DETAIL_SIZE = 256,
    MAX_PAGE_SIZES = 16
};

/* Returns 0 or -errno, and may describe either in `detail`. */
typedef int probe(int variant, char detail[DETAIL_SIZE]);

static int explain(int rc, char detail[DETAIL_SIZE], const char *why)
{
    (void)snprintf(detail, DETAIL_SIZE, "%s", why);
    return rc;
}

static int probe_binding(int variant, char detail[DETAIL_SIZE])
{
    struct fabosd_cpuset bound;
    (void)variant;
    int rc = fabosd_cpus_bound(&bound, 0);
    if (rc == 0)
        rc = fabosd_bind_process(0, &bound, 0, NULL);
    return rc == -ENOTSUP ? explain(0, detail, "threads only: processes need their own /proc") : rc;
}

static int probe_pollset(int backend, char detail[DETAIL_SIZE])
{
    const struct fabosd_pollset_opts opts = {.backend = (enum fabosd_poll_backend)backend};
    struct fabosd_pollset *set = NULL;
    struct fabosd_pollset *automatic = NULL;
    const int rc = fabosd_pollset_open(&set, &opts);
    if (rc == 0 && fabosd_pollset_open(&automatic, NULL) == 0 &&
        fabosd_pollset_backend(automatic) == opts.backend)
        explain(0, detail, "the default");
    fabosd_pollset_close(automatic);
    fabosd_pollset_close(set);
    return rc;
}

static int probe_reserved_pages(int variant, char detail[DETAIL_SIZE])
{
    struct fabosd_pages pages = {0};
    (void)variant;
    const int rc =
        fabosd_pages_map(&pages, 1, &(struct fabosd_pages_opts){.huge = FABOSD_HUGE_REQUIRE});
    if (rc == 0)
        explain(0, detail, size_text(pages.page_size));
    (void)fabosd_pages_unmap(&pages);
    if (rc == -ENOMEM)
        return explain(rc, detail, "none is free, or a cgroup limit forbids them");
    return rc == -ENOTSUP ? explain(rc, detail, "the kernel offers none") : rc;
}

static int probe_transparent_pages(int variant, char detail[DETAIL_SIZE])
{
    /* No reserved page has this size, so they are out of the running. */
    const struct fabosd_pages_opts opts = {.huge = FABOSD_HUGE_PREFER, .huge_size = 1};
    struct fabosd_pages pages = {0};
    (void)variant;
    int rc = fabosd_pages_map(&pages, 1, &opts);
    if (rc == 0 && pages.backing == FABOSD_BACKING_TRANSPARENT)
        explain(0, detail, size_text(pages.page_size));
    else if (rc == 0)
        rc = explain(-ENOTSUP, detail, "switched off, or out of this OS layer's reach");
    (void)fabosd_pages_unmap(&pages);
    return rc;
}

static int try_segment(const struct fabosd_shm_opts *opts)
{
    char name[32];
    struct fabosd_shm *shm = NULL;
    (void)snprintf(name, sizeof name, "info-%llx",
                   (unsigned long long)fabosd_clock_ns() ^ (unsigned long long)getpid() << 40);
    const int rc = fabosd_shm_create(&shm, name, 1, opts);
    fabosd_shm_close(shm);
    return rc;
}

static int probe_shm(int flag, char detail[DETAIL_SIZE])
{
    const int rc = try_segment(&(struct fabosd_shm_opts){.flags = (uint32_t)flag});
    if (rc == -ENOTSUP && flag == FABOSD_SHM_REQUIRE_RESERVED)
        return explain(rc, detail, "the system promises no space: a touch can fail later");
    if (rc == -ENOTSUP && flag == FABOSD_SHM_REQUIRE_RECOVERY)
        return explain(rc, detail, "an owner's death cannot be proved, so nothing is reclaimed");
    return rc;
}

static int probe_huge_shm(int variant, char detail[DETAIL_SIZE])
{
    (void)variant;
    const int rc = try_segment(&(struct fabosd_shm_opts){.huge = FABOSD_HUGE_REQUIRE});
    return rc == -ENOTSUP || rc == -ENOSYS
               ? explain(rc, detail, "this kernel cannot be made to give them")
               : rc;
}

static const struct feature {
    const char *name;
    probe *try_it;
    int variant;
} features[] = {
    {"binding", probe_binding, 0},
    {"pollset-poll", probe_pollset, FABOSD_POLL_POLL},
    {"pollset-epoll", probe_pollset, FABOSD_POLL_EPOLL},
    {"pollset-kqueue", probe_pollset, FABOSD_POLL_KQUEUE},
    {"reserved-huge-pages", probe_reserved_pages, 0},
    {"transparent-huge-pages", probe_transparent_pages, 0},
    {"shm", probe_shm, 0},
    {"shm-reservation", probe_shm, FABOSD_SHM_REQUIRE_RESERVED},
    {"shm-recovery", probe_shm, FABOSD_SHM_REQUIRE_RECOVERY},
    {"shm-huge-pages", probe_huge_shm, 0},
};

/* ---- The report is gathered as JSON, and printed from that either way. ---- */

static json_t *gather_features(void)
{
    json_t *all = allocated(json_array());
    for (size_t i = 0; i < COUNT(features); i++) {
        char detail[DETAIL_SIZE] = "";
        const int rc = features[i].try_it(features[i].variant, detail);
        if (rc != 0 && detail[0] == '\0')
            explain(rc, detail, rc == -ENOSYS ? "this OS layer lacks it" : strerror(-rc));
        append_json(all, json_pack("{ss sb so}", "name", features[i].name, "available", rc == 0,
                                   "detail", text_to_json(detail)));
    }
    return all;
}

static json_t *cpus_or_null(int rc, const struct fabosd_cpuset *cpus)
{
    return text_to_json(rc == 0 ? list_text(cpus) : NULL);
}

static json_t *gather_cpus(void)
{
    struct fabosd_cpuset online;
    struct fabosd_cpuset allowed;
    struct fabosd_cpuset bound;
    return json_pack("{so so so}", "online", cpus_or_null(fabosd_cpus_online(&online), &online),
                     "allowed", cpus_or_null(fabosd_cpus_allowed(&allowed, 0), &allowed), "bound",
                     cpus_or_null(fabosd_cpus_bound(&bound, 0), &bound));
}

static json_t *gather_page_sizes(void)
{
    size_t sizes[MAX_PAGE_SIZES];
    const int count = fabosd_page_sizes(sizes, MAX_PAGE_SIZES);
    json_t *all = allocated(json_array());
    for (int i = 0; i < count && i < MAX_PAGE_SIZES; i++)
        append_json(all, json_integer((json_int_t)sizes[i]));
    return all;
}

static json_t *gather_settings(void)
{
    json_t *all = allocated(json_array());
    struct fabosd_setting setting;
    for (size_t i = 0; fabosd_setting_at(&setting, i) == 0; i++) {
        if (!setting.valid)
            warn("%s is \"%s\", but must be one of %s", setting.name, setting.value,
                 setting.choices);
        append_json(all, json_pack("{ss so sb ss ss ss}", "name", setting.name, "value",
                                   text_to_json(setting.value), "valid", setting.valid, "default",
                                   setting.default_value, "choices", setting.choices, "help",
                                   setting.help));
    }
    return all;
}

static const char *field(const json_t *object, const char *key, const char *otherwise)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : otherwise;
}

static void print_report(const json_t *report)
{
    const json_t *cpus = json_object_get(report, "cpus");
    size_t i;
    const json_t *item;
    printf("fabosd %s, %s layer\n\n", field(report, "version", ""), field(report, "os", ""));
    printf("CPUs online   %s\n", field(cpus, "online", "unknown"));
    printf("     allowed  %s\n", field(cpus, "allowed", "unknown"));
    printf("     bound    %s\n", field(cpus, "bound", "unknown"));
    printf("Page sizes   ");
    json_array_foreach (json_object_get(report, "page_sizes"), i, item)
        printf("%s %s", i > 0 ? "," : "", size_text((uint64_t)json_integer_value(item)));

    puts("\n\nFeatures");
    json_array_foreach (json_object_get(report, "features"), i, item) {
        const char *detail = field(item, "detail", "");
        printf("  %-23s %s%s%s\n", field(item, "name", ""),
               json_is_true(json_object_get(item, "available")) ? "yes" : "no",
               *detail != '\0' ? ": " : "", detail);
    }
    puts("\nSettings");
    json_array_foreach (json_object_get(report, "settings"), i, item) {
        printf("  %s=", field(item, "name", ""));
        print_escaped(stdout, field(item, "value", field(item, "default", "")), SIZE_MAX);
        printf("  (%s)\n      %s\n", field(item, "choices", ""), field(item, "help", ""));
    }
}

static int info(struct arguments *args)
{
    bool json = false;
    for (int code; (code = next_argument(args)) != ARGUMENTS_END;) {
        if (code == 'j')
            json = true;
        else
            take_operand(args, NULL);
    }
    json_t *version =
        json_sprintf("%d.%d.%d", FABOSD_VERSION_MAJOR, FABOSD_VERSION_MINOR, FABOSD_VERSION_PATCH);
    json_t *report =
        allocated(json_pack("{so ss so so so so}", "version", version, "os", fabosd_os_name(),
                            "cpus", gather_cpus(), "page_sizes", gather_page_sizes(), "features",
                            gather_features(), "settings", gather_settings()));
    if (json) {
        print_json(report);
    } else {
        print_report(report);
        json_decref(report);
    }
    return EXIT_SUCCESS;
}

const struct command info_command = {
    .name = "info",
    .summary = "show what works here, and why the rest does not",
    .help = "Usage: fabosd info [--json]\n"
            "\n"
            "Tries each feature of the library, and shows the CPUs, page sizes and settings.\n"
            "\n"
            "Examples:\n"
            "  fabosd info\n"
            "  FABOSD_LOG=debug fabosd info --json\n",
    .options = (const struct option[]){{"json", no_argument, NULL, 'j'}, {0}},
    .main = info,
};
