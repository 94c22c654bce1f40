/* The process in which one contender runs. */
#include "internal.h"

#include <fabosd.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static int harness = -1;
static struct fabosd_cpuset cpus;

static void answer(const struct reply *reply)
{
    if (send(harness, reply, sizeof *reply, MSG_NOSIGNAL) < 0) {
        (void)fprintf(stderr, "%s: %s\n", program_invocation_short_name, reply->reason);
        _exit(EXIT_FAILURE);
    }
}

__attribute__((format(printf, 2, 0))) static _Noreturn void
give_up(enum outcome outcome, const char *format, va_list args)
{
    struct reply reply = {.outcome = outcome};
    (void)vsnprintf(reply.reason, sizeof reply.reason, format, args);
    answer(&reply);
    _exit(EXIT_SUCCESS);
}

void bench_unavailable(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    give_up(OUTCOME_UNAVAILABLE, format, args);
}

void bench_fail(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    give_up(OUTCOME_FAILED, format, args);
}

void bench_pin(int index)
{
    struct fabosd_cpuset one = {0};
    if (fabosd_cpuset_add(&one, fabosd_cpuset_nth(&cpus, index)) != 0)
        bench_unavailable("needs %d CPUs", index + 1);
    BENCH_CHECK(fabosd_bind_thread(0, &one, 0, NULL) == 0);
}

void worker_prepare(void)
{
    struct rlimit files;
    BENCH_CHECK(getrlimit(RLIMIT_NOFILE, &files) == 0);
    files.rlim_cur = files.rlim_max;
    BENCH_CHECK(setrlimit(RLIMIT_NOFILE, &files) == 0);
    BENCH_CHECK(fabosd_cpus_bound(&cpus, 0) == 0);
}

/* The harness counts the calls between the two stops, and fills in the total. */
static void run_traced(const struct bench_contender *contender, uint64_t count)
{
    const pid_t self = getpid();
    if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
        bench_unavailable("cannot count system calls: ptrace: %s", strerror(errno));
    syscall(SYS_tgkill, self, self, SIGSTOP);
    contender->run(contender->arg, count);
    syscall(SYS_tgkill, self, self, SIGSTOP);
}

static struct reply run_round(const struct bench_contender *contender, enum bench_unit unit,
                              uint64_t count)
{
    struct reply reply = {0};
    const int64_t start = fabosd_clock_ns();
    if (contender->measure)
        reply.total = contender->measure(contender->arg, count);
    else if (unit == BENCH_SYSTEM_CALLS)
        run_traced(contender, count);
    else
        contender->run(contender->arg, count);
    reply.elapsed_ns = fabosd_clock_ns() - start;
    if (!contender->measure)
        reply.total = (double)reply.elapsed_ns;
    return reply;
}

static uint64_t next_request(void)
{
    uint64_t count = 0;
    while (recv(harness, &count, sizeof count, 0) < 0 && errno == EINTR)
        continue;
    return count;
}

void worker_serve(const struct bench_row *row, int index, int socket)
{
    const struct bench_contender *contender = &row->contenders[index];
    const struct reply done = {0};
    harness = socket;
    BENCH_CHECK(fcntl(socket, F_SETFD, FD_CLOEXEC) == 0);
    BENCH_CHECK(contender->measure || (contender->run && row->unit != BENCH_BYTES));
    bench_pin(0);
    if (contender->setup)
        contender->setup(contender->arg);
    answer(&done);

    for (uint64_t count = next_request(); count != 0; count = next_request()) {
        const struct reply reply = run_round(contender, row->unit, count);
        answer(&reply);
    }
    if (contender->teardown)
        contender->teardown(contender->arg);
    answer(&done);
    _exit(EXIT_SUCCESS);
}
