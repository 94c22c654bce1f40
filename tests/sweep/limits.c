/* Input past each stated limit is refused, within a cap on address space and on CPU time. */
#include "support/test.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONG_TEXT (16 * (int64_t)MIB)
#define LONG_FILE ((int64_t)1 << 36)
#define HOUR      FABOSD_MSEC(3600000)

/* ---- Inputs of a given size ---- */

static char text[LONG_TEXT + 1];
static char path[] = "/tmp/fabosd-limits-XXXXXX";
static struct fabosd_cpuset cpus;

static const char *repeated(const char *unit, int64_t length)
{
    const size_t period = strlen(unit);
    for (size_t i = 0; i < (size_t)length; i++)
        text[i] = unit[i % period];
    text[length] = '\0';
    return text;
}

static const char *numbered(const char *prefix, int64_t number)
{
    (void)snprintf(text, sizeof text, "%s%lld", prefix, (long long)number);
    return text;
}

/* A "0", and blanks. A long one ends in a hole. */
static const char *file_of(int64_t size)
{
    const int64_t written = size < 2 * (int64_t)MIB ? size : 2 * (int64_t)MIB;
    const int fd = open(path, O_WRONLY | O_TRUNC);
    repeated(" ", written);
    text[0] = '0';
    CHECK_EQ(write(fd, text, (size_t)written), written);
    CHECK_OK(ftruncate(fd, size) | close(fd));
    return path;
}

/* ---- Their takers. Each runs in a process of its own, which frees what they hold. ---- */

static int cpu_text(int64_t n)
{
    return fabosd_cpuset_parse(&cpus, repeated("0,", n), NULL);
}

static int cpu_number(int64_t n)
{
    return fabosd_cpuset_parse(&cpus, numbered("0-", n), NULL);
}

static int cpu_mask_digits(int64_t n)
{
    repeated("f", n + 2);
    memcpy(text, "0x", 2); /* NOLINT(bugprone-not-null-terminated-result) */
    return fabosd_cpuset_parse(&cpus, text, NULL);
}

static int cpu_member(int64_t n)
{
    return fabosd_cpuset_add(&cpus, (int)n);
}

static int binding_text(int64_t n)
{
    return fabosd_bind_string(repeated("0,", n), FABOSD_BIND_BEST_EFFORT, NULL);
}

static int cpu_file(int64_t n)
{
    return fabosd_file_read_cpuset(&cpus, NULL, file_of(n));
}

static int integer_file(int64_t n)
{
    int64_t number;
    return fabosd_file_read_int(&number, NULL, file_of(n));
}

static int text_file(int64_t n)
{
    char line[100 + 1];
    return (int)fabosd_file_read(NULL, file_of(n), line, sizeof line);
}

static int whole_file(int64_t n)
{
    static char *data;
    return (int)fabosd_file_load(&data, NULL, file_of(n), 5000);
}

static int segment_name(int64_t n)
{
    struct fabosd_shm *shm;
    return fabosd_shm_attach(&shm, repeated("absent", n), NULL);
}

static int channel_name(int64_t n)
{
    struct fabosd_channel *channel;
    return fabosd_channel_connect(&channel, repeated("absent", n));
}

static int passed_fds(int64_t n)
{
    int ends[2];
    int fds[FABOSD_FDS_MAX + 1];
    CHECK_OK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
    for (size_t i = 0; i < COUNT(fds); i++)
        fds[i] = ends[0];
    return (int)fabosd_fds_send(ends[0], "", 1, fds, (int)n, 0);
}

static int octets(int64_t n)
{
    uint8_t bytes[8];
    return fabosd_octets_parse(bytes, sizeof bytes, repeated("0a:", 3 * n - 1), NULL);
}

static int drop(void *arg, const struct fabosd_wire_route *route, const void *datagram, size_t size)
{
    (void)arg;
    (void)route;
    (void)datagram;
    (void)size;
    return 0;
}

static struct fabosd_wireup *wireup;

static int wire_timeout(int64_t n)
{
    return fabosd_wireup_open(&wireup, &(struct fabosd_wire_transport){.send = drop},
                              &(struct fabosd_wireup_opts){.timeout_ns = n});
}

static int wire_data(int64_t n)
{
    uint64_t wire;
    CHECK_OK(wire_timeout(0));
    return fabosd_wire_connect(&wire, wireup, &(struct fabosd_wire_address){.size = 1}, 0,
                               &(struct fabosd_wire_opts){.data = text, .size = (size_t)n});
}

static int wire_datagram(int64_t n)
{
    CHECK_OK(wire_timeout(0));
    return fabosd_wireup_receive(wireup, &(struct fabosd_wire_route){.peer.size = 1}, text,
                                 (size_t)n);
}

static struct fabosd_topo *topo;

static int described_cpus(int64_t n)
{
    return fabosd_topo_open(&topo, numbered("core:1 pu:", n), NULL);
}

static int xml_file(int64_t n)
{
    return fabosd_topo_open(&topo, file_of(n), NULL);
}

static int select_on_one_cpu(const char *selector)
{
    CHECK_OK(fabosd_topo_open(&topo, "pack:1 core:1 pu:1", NULL));
    return fabosd_select(&cpus, selector, &(struct fabosd_select_opts){.topo = topo}, NULL);
}

static int selector_text(int64_t n)
{
    return select_on_one_cpu(repeated("all,", n));
}

static int selector_parts(int64_t n)
{
    return select_on_one_cpu(repeated("core:0.", 7 * n - 1));
}

static int selector_cpu(int64_t n)
{
    return select_on_one_cpu(numbered("cpu:0-", n));
}

static int ranks(int64_t n)
{
    static struct fabosd_plan *plan;
    CHECK_OK(described_cpus(2));
    return fabosd_plan_open(&plan, topo, (int)n,
                            &(struct fabosd_plan_opts){.flags = FABOSD_PLAN_OVERSUBSCRIBE}, NULL);
}

static int node_number(int64_t n)
{
    static struct fabosd_mem_policy *policy;
    CHECK_OK(fabosd_cpuset_add(&cpus, (int)n));
    const int rc = fabosd_mem_policy_open(&policy, FABOSD_MEM_BIND, &cpus, NULL);
    return rc == -ENOSYS && !layer_has("numa-policies") ? -ENXIO : rc;
}

/* Returns the command's status if it complains in these words, else 0. */
static int command(const char *complaint, const char *format, const char *word)
{
    char line[PATH_MAX + 256];
    char output[1024] = "";
    (void)snprintf(line, sizeof line, "exec '%s' %s%s 2>&1 >/dev/null", COMMAND, format, word);
    FILE *pipe = popen(line, "r"); /* NOLINT(cert-env33-c) */
    CHECK(pipe != NULL);
    (void)!fread(output, 1, sizeof output - 1, pipe);
    const int status = pclose(pipe);
    CHECK(WIFEXITED(status));
    return strstr(output, complaint) != NULL ? WEXITSTATUS(status) : 0;
}

static int command_cpu(int64_t n)
{
    return command("8191", "calc ", numbered("0-", n));
}

static int command_cpu_file(int64_t n)
{
    return command("longer than 1 MiB", "calc @", file_of(n));
}

static int command_xml_file(int64_t n)
{
    return command("larger than 64 MiB", "calc all --topology ", file_of(n));
}

static int command_ranks(int64_t n)
{
    return command("to 8192", "plan --topology pu:2 --oversubscribe --ranks ", numbered("", n));
}

static int command_cores(int64_t n)
{
    return command("to 8192", "plan --topology pu:2 --ranks 1 --cores-per-rank ", numbered("", n));
}

static int command_rank(int64_t n)
{
    return command("to 8191", "run --per-rank --ranks 1 --rank ", numbered("", n));
}

/* ---- The limits ---- */

static const struct limit {
    const char *name;
    int (*take)(int64_t n);
    int64_t most, far; /* the limit, and a size far past it */
    int refusal;
    bool only_past; /* at the limit there is another obstacle, or too much work */
    size_t mib;     /* that it may need beyond the usual */
} limits[] = {
#define LIMIT(taker, ...)                                                                          \
    {                                                                                              \
#taker, taker, __VA_ARGS__                                                                 \
    }
    LIMIT(cpu_text, FABOSD_CPUSET_INPUT_MAX, LONG_TEXT, .refusal = -E2BIG),
    LIMIT(cpu_number, FABOSD_CPU_MAX - 1, INT64_MAX, .refusal = -ERANGE),
    LIMIT(cpu_mask_digits, FABOSD_CPU_MAX / 4, MIB - 2, .refusal = -ERANGE),
    LIMIT(cpu_member, FABOSD_CPU_MAX - 1, INT_MAX, .refusal = -ERANGE),
    LIMIT(binding_text, FABOSD_CPUSET_INPUT_MAX, LONG_TEXT, .refusal = -E2BIG),
    LIMIT(cpu_file, FABOSD_CPUSET_INPUT_MAX, LONG_FILE, .refusal = -E2BIG),
    LIMIT(integer_file, 127, LONG_FILE, .refusal = -EOVERFLOW),
    LIMIT(text_file, 100, LONG_FILE, .refusal = -EOVERFLOW),
    LIMIT(whole_file, 5000, LONG_FILE, .refusal = -EFBIG),
    LIMIT(segment_name, FABOSD_SHM_NAME_MAX, LONG_TEXT, .refusal = -ENAMETOOLONG),
    LIMIT(channel_name, FABOSD_CHANNEL_NAME_MAX, LONG_TEXT, .refusal = -ENAMETOOLONG),
    LIMIT(passed_fds, FABOSD_FDS_MAX, INT_MAX, .refusal = -EINVAL),
    LIMIT(octets, 8, LONG_TEXT / 3, .refusal = -ERANGE),
    LIMIT(wire_timeout, HOUR, INT64_MAX, .refusal = -EINVAL),
    LIMIT(wire_data, FABOSD_WIRE_DATA_MAX, LONG_TEXT, .refusal = -EMSGSIZE),
    LIMIT(wire_datagram, FABOSD_WIRE_DATAGRAM_MAX, LONG_TEXT, .refusal = -EBADMSG,
          .only_past = true),
    LIMIT(described_cpus, FABOSD_CPU_MAX, INT64_MAX, .refusal = -ERANGE, .only_past = true),
    LIMIT(xml_file, 64 * MIB, LONG_FILE, .refusal = -EFBIG, .mib = 64),
    LIMIT(selector_text, FABOSD_CPUSET_INPUT_MAX, LONG_TEXT, .refusal = -E2BIG),
    LIMIT(selector_parts, 5, MIB / 7, .refusal = -EINVAL),
    LIMIT(selector_cpu, FABOSD_CPU_MAX - 1, INT64_MAX, .refusal = -ERANGE),
    LIMIT(ranks, FABOSD_PLAN_RANKS_MAX, INT_MAX, .refusal = -EINVAL, .mib = 32),
    LIMIT(node_number, FABOSD_MEM_NODE_MAX - 1, FABOSD_CPU_MAX - 1, .refusal = -ENXIO,
          .only_past = true),
    LIMIT(command_cpu, FABOSD_CPU_MAX - 1, INT64_MAX, .refusal = 1),
    LIMIT(command_cpu_file, FABOSD_CPUSET_INPUT_MAX, LONG_FILE, .refusal = 1),
    LIMIT(command_xml_file, 64 * MIB, LONG_FILE, .refusal = 1, .mib = 64),
    LIMIT(command_ranks, FABOSD_PLAN_RANKS_MAX, INT64_MAX, .refusal = 2, .mib = 32),
    LIMIT(command_cores, FABOSD_CPU_MAX, INT64_MAX, .refusal = 2),
    LIMIT(command_rank, FABOSD_PLAN_RANKS_MAX - 1, INT64_MAX, .refusal = 125),
};

/* ASan reserves terabytes, so under it the same inputs are tried without the caps. */
#ifdef __SANITIZE_ADDRESS__
#define UNDER_ASAN true
#else
#define UNDER_ASAN false
#endif

struct trial {
    const struct limit *limit;
    int64_t size;
};

/* The usual is what this process has, and 8 MiB. */
static void cap(size_t more_mib)
{
    char pages[128];
    CHECK(fabosd_file_read("/proc/self", "statm", pages, sizeof pages) > 0);
    const rlim_t bytes = strtoul(pages, NULL, 10) * fabosd_page_size() + (8 + more_mib) * MIB;
    CHECK_OK(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}));
    CHECK_OK(setrlimit(RLIMIT_CPU, &(struct rlimit){2, 2}));
}

static void run_trial(void *arg)
{
    const struct trial *trial = arg;
    const struct limit *limit = trial->limit;
    (void)fprintf(stderr, "%s of %lld\n", limit->name, (long long)trial->size);
    if (!UNDER_ASAN)
        cap(limit->mib);
    const int rc = limit->take(trial->size);
    if (trial->size > limit->most)
        CHECK_EQ(rc, limit->refusal);
    else
        CHECK(rc != limit->refusal && rc != -ENOMEM);
}

static void remove_file(void)
{
    (void)unlink(path);
}

TEST(input_past_each_limit_is_refused)
{
    CHECK_OK(
        setenv("HWLOC_PLUGINS_PATH", "/nonexistent", 1)); /* they would map what the cap leaves */
    CHECK_OK(close(mkstemp(path)) | atexit(remove_file));
    for (const struct limit *limit = limits; limit < limits + COUNT(limits); limit++) {
        const int64_t sizes[] = {limit->most, limit->most + 1, limit->far};
        for (size_t i = limit->only_past; i < COUNT(sizes); i++)
            child_finish(child_start(run_trial, &(struct trial){limit, sizes[i]}));
    }
}
