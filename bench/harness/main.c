/* Starts a row's contenders, and gives them their turns. */
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 60000,
    ROUND_NS = 10000000,
    QUICK_ROUND_NS = 200000
};

/* "ROW CONTENDER SOCKET", in a process that was started afresh for its preload. */
static const char role_variable[] = "FABOSD_BENCH_ROLE";

static char **arguments;
static bool quick;
static const char *filter = "";
static FILE *json;
static int rows_seen;
static bool failed;

bool bench_quick(void)
{
    return quick;
}

static void lose(struct worker *worker, const char *reason)
{
    worker->last.outcome = OUTCOME_FAILED;
    (void)snprintf(worker->last.reason, sizeof worker->last.reason, "%s", reason);
}

static void await_reply(struct worker *worker)
{
    if (poll(&(struct pollfd){.fd = worker->socket, .events = POLLIN}, 1, PATIENCE_MS) != 1)
        lose(worker, "no answer within a minute");
    else if (recv(worker->socket, &worker->last, sizeof worker->last, 0) <= 0)
        lose(worker, "its process died");
}

static _Noreturn void restart_with(const char *preload, int index, int socket)
{
    char role[64];
    (void)snprintf(role, sizeof role, "%d %d %d", rows_seen, index, socket);
    BENCH_CHECK(fcntl(socket, F_SETFD, 0) == 0);
    BENCH_CHECK(setenv(role_variable, role, 1) == 0 && setenv("LD_PRELOAD", preload, 1) == 0);
    execv("/proc/self/exe", arguments);
    bench_fail("exec: %s", strerror(errno));
}

static void serve_if_meant(const struct bench_row *row, const char *role)
{
    char *rest = NULL;
    if (strtol(role, &rest, 10) != rows_seen)
        return;
    const int index = (int)strtol(rest, &rest, 10);
    worker_serve(row, index, (int)strtol(rest, NULL, 10));
}

static void start(struct worker *worker, const struct bench_row *row, int index)
{
    int ends[2];
    BENCH_CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0);
    BENCH_CHECK(fflush(NULL) == 0);
    *worker = (struct worker){.pid = fork(), .socket = ends[0]};
    BENCH_CHECK(worker->pid >= 0);
    if (worker->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(ends[0]);
        if (row->contenders[index].preload)
            restart_with(row->contenders[index].preload, index, ends[1]);
        worker_serve(row, index, ends[1]);
    }
    close(ends[1]);
    await_reply(worker);
}

/* Follows a worker from one SIGSTOP to the next. Each call stops it twice more, and one of the
 * calls is that which sends the second signal. */
static long count_calls(pid_t pid)
{
    int status = 0;
    if (waitpid(pid, &status, 0) != pid || !WIFSTOPPED(status))
        return 0;
    ptrace(PTRACE_SETOPTIONS, pid, NULL, (long)PTRACE_O_TRACESYSGOOD);
    long stops = 0;
    long pass_on = 0;
    while (ptrace(PTRACE_SYSCALL, pid, NULL, pass_on) == 0 && waitpid(pid, &status, 0) == pid &&
           WIFSTOPPED(status) && WSTOPSIG(status) != SIGSTOP) {
        const bool is_call = WSTOPSIG(status) == (SIGTRAP | 0x80);
        stops += is_call;
        pass_on = is_call ? 0 : WSTOPSIG(status);
    }
    ptrace(PTRACE_DETACH, pid, NULL, NULL);
    return stops / 2 - 1;
}

static bool request(struct worker *worker, uint64_t count, bool traced)
{
    if (worker->last.outcome != OUTCOME_MEASURED)
        return false;
    /* A worker that has gone shows in the reply. */
    (void)send(worker->socket, &count, sizeof count, MSG_NOSIGNAL);
    const long calls = traced ? count_calls(worker->pid) : 0;
    await_reply(worker);
    if (traced)
        worker->last.total = (double)calls;
    return worker->last.outcome == OUTCOME_MEASURED;
}

static void stop(struct worker *worker)
{
    request(worker, 0, false);
    if (waitpid(worker->pid, NULL, WNOHANG) == 0) {
        kill(worker->pid, SIGKILL);
        waitpid(worker->pid, NULL, 0);
    }
    close(worker->socket);
}

/* For times, this is also the warm-up. */
static uint64_t choose_count(struct worker *worker, const struct bench_row *row)
{
    if (row->unit != BENCH_NANOSECONDS) {
        const uint64_t usual = row->unit == BENCH_SYSTEM_CALLS ? 1000 : 1;
        return row->count ? row->count : usual;
    }
    if (!quick)
        request(worker, row->count ? row->count : 1, false);
    if (row->count)
        return row->count;

    const int64_t goal = quick ? QUICK_ROUND_NS : ROUND_NS;
    uint64_t count = 1;
    int64_t least = INT64_MAX;
    /* One slow try may only have been preempted, and would leave the rounds too short. */
    for (int slow = 0; slow < (quick ? 1 : 3) && request(worker, count, false);) {
        least = worker->last.elapsed_ns < least ? worker->last.elapsed_ns : least;
        if (least >= goal / 2) {
            slow++;
        } else if (count > UINT32_MAX) {
            lose(worker, "the work takes no time");
        } else {
            count *= 2;
            least = INT64_MAX;
            slow = 0;
        }
    }
    return 1 + (uint64_t)((double)count * (double)goal / (double)least);
}

static void take_turn(struct worker *worker, const struct bench_contender *contender,
                      enum bench_unit unit, int round)
{
    const double per = contender->per > 0 ? contender->per : 1;
    if (request(worker, worker->count, unit == BENCH_SYSTEM_CALLS && !contender->measure))
        worker->samples[round] = worker->last.total / (double)worker->count / per;
}

static void compete(const struct bench_row *row)
{
    static struct worker workers[BENCH_CONTENDERS_MAX];
    const int usual = row->unit == BENCH_NANOSECONDS ? 21 : 1;
    const int wanted = row->rounds ? row->rounds : usual;
    const int rounds = quick ? 1 : wanted;
    BENCH_CHECK(wanted > 0 && wanted <= BENCH_ROUNDS_MAX && row->contenders[0].name);

    int n = 0;
    for (; n < BENCH_CONTENDERS_MAX && row->contenders[n].name; n++) {
        start(&workers[n], row, n);
        workers[n].count = choose_count(&workers[n], row);
    }
    for (int round = 0; round < rounds; round++) {
        for (int turn = 0; turn < n; turn++) {
            const int i = (round + turn) % n;
            take_turn(&workers[i], &row->contenders[i], row->unit, round);
        }
    }
    for (int i = 0; i < n; i++)
        stop(&workers[i]);
    failed |= !report_row(row, workers, n, rounds, json);
}

void bench_row(const struct bench_row *row)
{
    const char *role = getenv(role_variable);
    rows_seen++;
    if (role)
        serve_if_meant(row, role);
    else if (strcasestr(row->name, filter))
        compete(row);
}

int main(int argc, char **argv)
{
    arguments = argv;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--quick") == 0) {
            quick = true;
        } else if (strcmp(argv[i], "--json") == 0 && i + 1 < argc) {
            json = fopen(argv[++i], "ae");
            if (!json)
                bench_fail("%s: %s", argv[i], strerror(errno));
        } else if (argv[i][0] != '-') {
            filter = argv[i];
        } else {
            bench_fail("the arguments are [--quick] [--json FILE] [TEXT]");
        }
    }
    worker_prepare();
    bench_rows();
    return failed || fflush(NULL) != 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
