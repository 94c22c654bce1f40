/* fabosd info: this machine, the library's features on it, and the settings. */
#include "command.h"

enum {
    MAX_PAGE_SIZES = 16
};

/* The report is gathered as JSON, and printed from that either way. */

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
    for (int i = 0; fabosd_setting_at(&setting, i) == 0; i++) {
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

/* The features of the OS layer, as its layer.cmake states them. */
static void print_built_in(void)
{
    static const char label[] = "Built in     ";
    const char *name = &FABOSD_LAYER_HAS[1];
    int column = printf("\n%s%s", label, *name == ',' ? " none" : "") - 1;
    for (int length; (length = (int)strcspn(name, ",")) > 0; name += length + 1) {
        if (column + length + 2 > 80)
            column = printf("\n%*s", (int)strlen(label), "") - 1;
        column += printf(" %.*s%s", length, name, name[length + 1] != '\0' ? "," : "");
    }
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

    print_built_in();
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
                            probe_features(), "settings", gather_settings()));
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
    .options = (const struct option[]){JSON_OPTION, {0}},
    .main = info,
};
