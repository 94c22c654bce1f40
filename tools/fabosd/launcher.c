/* What a job launcher tells its ranks about this machine. */
#include "command.h"

#include <unistd.h>

/* Innermost first: torchrun may run under mpirun, and both under Slurm. */
static const struct launcher {
    const char *name;
    const char *rank, *ranks;
    const char *binds; /* set, and to neither "0" nor "none", if it bound the ranks; or NULL */
} launchers[] = {
    {"torchrun", "LOCAL_RANK", "LOCAL_WORLD_SIZE", NULL},
    {"Open MPI", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE",
     "OMPI_MCA_orte_bound_at_launch"},
    {"MPICH", "MPI_LOCALRANKID", "MPI_LOCALNRANKS", "HYDRA_USER_PROVIDED_BINDING"},
    {"Slurm", "SLURM_LOCALID", NULL, "SLURM_CPU_BIND_TYPE"},
};

static int number_in(const char *variable, int least, int otherwise)
{
    const char *value = getenv(variable);
    return value != NULL && *value != '\0' ? parse_number(variable, value, least, INT32_MAX)
                                           : otherwise;
}

/* Slurm lists the counts of all machines, as in "2(x3),1". */
static int slurm_ranks(void)
{
    const char *variable =
        getenv("SLURM_STEP_TASKS_PER_NODE") ? "SLURM_STEP_TASKS_PER_NODE" : "SLURM_TASKS_PER_NODE";
    const char *counts = getenv(variable);
    if (counts == NULL)
        return 0;
    long machine = number_in("SLURM_NODEID", 0, strchr(counts, ',') == NULL ? 0 : -1);
    if (machine < 0)
        return 0;

    for (const char *at = counts;;) {
        char *end = NULL;
        const long count = strtol(at, &end, 10);
        long repeats = 1;
        if (strncmp(end, "(x", 2) == 0) {
            repeats = strtol(end + 2, &end, 10);
            repeats = *end == ')' ? repeats : 0;
            end += repeats > 0;
        }
        if (count < 1 || count > INT32_MAX || repeats < 1 || (*end != ',' && *end != '\0'))
            fail("%s is '%s', but must be like '2(x3),1'", variable, counts);
        if (machine < repeats)
            return (int)count;
        if (*end == '\0')
            fail("%s is '%s', which has no count for SLURM_NODEID", variable, counts);
        machine -= repeats;
        at = end + 1;
    }
}

/* On FreeBSD a pid names no thread, so one of the process's threads stands for it. */
static int binding_of_process(struct fabosd_cpuset *out, pid_t pid)
{
    struct fabosd_thread_info *threads = NULL;
    int rc = fabosd_cpus_bound(out, pid);
    if (rc == -ESRCH && fabosd_thread_list(&threads, pid) > 0)
        rc = fabosd_cpus_bound(out, threads[0].tid);
    free(threads);
    return rc;
}

/* A binding that the whole job inherited, as from taskset or isolcpus, is the launcher's too.
 * Behind a wrapper script only the launcher's own word tells the two apart. A binding to the whole
 * cpuset, as to the one socket of a container, leaves all ranks the same set to plan from. */
static bool is_bound_by(const struct launcher *launcher)
{
    struct fabosd_cpuset mine;
    struct fabosd_cpuset other;
    if (fabosd_cpus_bound(&mine, 0) != 0 ||
        (fabosd_cpus_allowed(&other, 0) == 0 && fabosd_cpuset_equal(&mine, &other)))
        return false;

    const char *word = launcher->binds != NULL ? getenv(launcher->binds) : NULL;
    if (word != NULL && *word != '\0' && strcmp(word, "0") != 0 && strcmp(word, "none") != 0)
        return true;
    return binding_of_process(&other, getppid()) != 0 || !fabosd_cpuset_equal(&mine, &other);
}

struct launch find_launch(void)
{
    struct launch partial = {.rank = -1};
    for (size_t i = 0; i < COUNT(launchers); i++) {
        const struct launcher *launcher = &launchers[i];
        const int rank = number_in(launcher->rank, 0, -1);
        if (rank < 0)
            continue;
        const int ranks = launcher->ranks ? number_in(launcher->ranks, 1, 0) : slurm_ranks();
        /* Job scripts often copy their launcher's rank into LOCAL_RANK, with no count beside it. */
        const bool copied = partial.launcher != NULL && partial.rank == rank;
        const struct launch launch = {launcher->name, rank, ranks, is_bound_by(launcher)};
        if (ranks > 0 && (partial.launcher == NULL || copied))
            return launch;
        if (partial.launcher == NULL)
            partial = launch;
    }
    return partial;
}
