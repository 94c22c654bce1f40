/* Selectors against hwloc-calc, which gives an independent answer for well-formed ones. */
#include "topo/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    QUERIES_MAX = 512,
    QUERY_SIZE = 64
};

/* Starting hwloc-calc takes long, so it reads many locations at once, one a line. */
struct batch {
    int count;
    char ours[QUERIES_MAX][QUERY_SIZE];
    char theirs[QUERIES_MAX * QUERY_SIZE];
};

static struct batch batch;

static void ask(const char *ours, const char *theirs)
{
    CHECK(batch.count < QUERIES_MAX && strlen(ours) < QUERY_SIZE &&
          strlen(theirs) < QUERY_SIZE - 1);
    stpcpy(batch.ours[batch.count++], ours);
    stpcpy(stpcpy(strchr(batch.theirs, '\0'), theirs), "\n");
}

static void compare(const char *source, const char *options, const struct fabosd_select_opts *opts)
{
    char path[PATH_SIZE];
    char line[4 * PATH_SIZE];
    write_temporary(path, batch.theirs);
    CHECK_OK(setenv("SOURCE", source, 1));
    CHECK_OK(setenv("QUERIES", path, 1));
    (void)snprintf(line, sizeof line, "hwloc-calc -i \"$SOURCE\" %s -q <\"$QUERIES\"", options);
    FILE *answers = popen(line, "r"); /* NOLINT(cert-env33-c): the command is this file's own */
    CHECK(answers != NULL);
    int count = 0;
    while (count < batch.count && fgets(line, sizeof line, answers) != NULL) {
        if (strncmp(line, "0x", 2) != 0) /* a prompt */
            continue;
        const struct fabosd_cpuset theirs = cpus_of(line);
        struct fabosd_cpuset ours = {0};
        const int rc = fabosd_select(&ours, batch.ours[count], opts, NULL);
        if (!fabosd_cpuset_equal(&ours, &theirs))
            printf("%s on %s: hwloc-calc gives %s", batch.ours[count], source, line);
        CHECK(fabosd_cpuset_equal(&ours, &theirs));
        CHECK_EQ(rc, fabosd_cpuset_is_empty(&theirs) ? -ENXIO : 0);
        count++;
    }
    const int status = pclose(answers);
    CHECK_OK(unlink(path));
    if (WIFEXITED(status) && WEXITSTATUS(status) == 127)
        test_skip("needs hwloc-calc");
    CHECK_EQ(count, batch.count);
    batch.count = 0;
    batch.theirs[0] = '\0';
}

static void ask_within(const struct fabosd_topo *topo, enum fabosd_topo_type type, const char *name,
                       int number)
{
    struct fabosd_topo_object object;
    struct fabosd_cpuset set;
    char ours[QUERY_SIZE];
    char theirs[QUERY_SIZE];
    CHECK_OK(fabosd_topo_get(&object, topo, type, number));
    fabosd_topo_allowed(topo, &set, NULL);
    fabosd_cpuset_and(&object.cpus, &object.cpus, &set);
    const int cores = fabosd_topo_find(&set, topo, FABOSD_TOPO_CORE, &object.cpus);
    const int cpus = fabosd_cpuset_count(&object.cpus);
    (void)snprintf(ours, sizeof ours, "%s:%d", name, number);
    ask(ours, ours);
    if (cores == 0 || type == FABOSD_TOPO_NODE)
        return;
    (void)snprintf(ours, sizeof ours, "%s:%d.cpu:0-%d", name, number, cpus / 2);
    (void)snprintf(theirs, sizeof theirs, "%s:%d.pu:0-%d", name, number, cpus / 2);
    ask(ours, theirs);
    (void)snprintf(ours, sizeof ours, "%s:%d.core:%d-%d", name, number, cores / 2, cores - 1);
    if (type != FABOSD_TOPO_CORE)
        ask(ours, ours);
}

/* Of many objects, about 40 are asked for. */
static void ask_each(const struct fabosd_topo *topo, enum fabosd_topo_type type, const char *name)
{
    struct fabosd_cpuset numbers;
    const int count = fabosd_topo_find(&numbers, topo, type, NULL);
    for (int i = count - 1; i >= 0; i -= 1 + count / 40)
        ask_within(topo, type, name, fabosd_cpuset_nth(&numbers, i));
}

static void ask_devices(struct fabosd_topo *topo)
{
    struct fabosd_device device;
    for (int i = 0; fabosd_device_at(&device, topo, i) == 0; i++) {
        for (const char *name = device.names;
             *name != '\0' && !fabosd_cpuset_is_empty(&device.cpus); name += strspn(name, ",")) {
            const int length = (int)strcspn(name, ",");
            char ours[QUERY_SIZE];
            char theirs[QUERY_SIZE];
            (void)snprintf(ours, sizeof ours, "near:%.*s", length, name);
            (void)snprintf(theirs, sizeof theirs, "%s=%.*s", name[length] ? "os" : "pci", length,
                           name);
            /* hwloc-calc takes the first of two devices that one recording gives one address. */
            if (name[length] != '\0' || strcmp(name, "0000:04:00.0") != 0)
                ask(ours, theirs);
            name += length;
        }
    }
}

/* hwloc-calc finds no core within a node that shares its CPUs with another. */
static void compare_machine(const char *source, bool shared_cpus)
{
    struct fabosd_select_opts opts = {.topo = use_source(source)};
    ask_each(opts.topo, FABOSD_TOPO_PACKAGE, "package");
    ask_each(opts.topo, FABOSD_TOPO_L3, "l3");
    ask_each(opts.topo, FABOSD_TOPO_CORE, "core");
    ask_devices(opts.topo);
    ask("all", "all");
    ask("core:0,package:0.core:0", "core:0 package:0.core:0");
    ask("package:all.core:0", "package:all.core:0");
    if (!shared_cpus)
        ask("node:all.core:0", "numa:all.core:0");
    compare(source, "", &opts);
    ask_each(opts.topo, FABOSD_TOPO_NODE, "node");
    compare(source, "--pi", &opts);
    opts.flags = FABOSD_SELECT_NO_SMT;
    ask("all", "all");
    compare(source, "--no-smt", &opts);
}

TEST(selectors_agree_on_synthetic_machines)
{
    ask("node:1,3.core:1-4", "numa:1.core:1-4 numa:3.core:1-4");
    compare_machine("pack:2 numa:2 l3:2 core:3 pu:2", false);
    compare_machine("pack:3 [numa] [numa] l3:1 core:5 pu:1", true);
    compare_machine("pack:2 numa:2(indexes=34,0,33,1) core:2 pu:4(indexes=4*8:1*4)", false);
}

TEST(indexes_agree_inside_a_cpuset)
{
    static const char *const nodes[] = {"0-1", "1"};
    for (size_t i = 0; i < COUNT(nodes); i++) {
        struct machine machine = device_machine;
        machine.allowed = "5,7,13-14";
        machine.allowed_nodes = nodes[i];
        machine.devices[0].names = NULL;
        char path[PATH_SIZE];
        char *xml = machine_xml(&machine);
        write_temporary(path, xml);
        const struct fabosd_select_opts opts = {.topo = use_source(path)};
        ask_each(opts.topo, FABOSD_TOPO_PACKAGE, "package");
        ask_each(opts.topo, FABOSD_TOPO_CORE, "core");
        compare(path, "", &opts);
        CHECK_OK(unlink(path));
        free(xml);
    }
}

TEST(selectors_agree_on_recorded_machines)
{
    compare_machine(recorded("192em64t-24n8c2t.xml"), false);
    compare_machine(recorded("32em64t-2n8c2t-pci-normalio.xml"), false);
    compare_machine(recorded("power8gpudistances.xml"), false);
    compare_machine(recorded("16em64t-4s2c2t-offlines.xml"), false);
    compare_machine(recorded("16amd64-8n2c-cpusets.xml"), false);
    compare_machine(recorded("64intel64-fakeKNL-SNC4-hybrid.xml"), true);
    compare_machine(recorded("fakecpukinds.xml"), false);
}

TEST(kinds_agree_on_a_recorded_machine)
{
    const char *source = recorded("fakecpukinds.xml");
    const struct fabosd_select_opts opts = {.topo = use_source(source)};
    ask("kind:efficiency", "all");
    compare(source, "--cpukind 0", &opts);
    ask("kind:performance", "all");
    compare(source, "--cpukind 2", &opts);
}
