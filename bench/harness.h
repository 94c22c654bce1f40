/* Runs ours and its peers side by side, and reports ratios. Linux only.
 *
 * To add a benchmark, write a program that declares rows:
 *
 *   void bench_rows(void)
 *   {
 *       bench_row(&(struct bench_row){
 *           .name = "Parse a CPU list",
 *           .contenders = {{.name = "fabosd", .run = parse_ours},
 *                          {.name = "hwloc", .run = parse_hwloc, .faster = 1.2}},
 *       });
 *   }
 *
 * and name it in a CMakeLists.txt under bench/:
 *
 *   fabosd_benchmark(cpuset SOURCES cpuset.c LIBRARIES Hwloc::Hwloc)
 *
 * scripts/bench then finds it; a new peer's package goes into that script. By hand it is
 * build/bench/bench/bin/cpuset [--quick] [--json FILE] [TEXT], for the rows whose names hold TEXT.
 *
 * Each contender of each row lives in a process of its own, from its setup to its teardown, so it
 * may keep its state in static variables, patch code or use up descriptors. It is bound to one CPU.
 * The contenders take turns, one round at a time, and turns at going first. A figure is the median
 * of the rounds with their quartiles; a ratio is the median of the ratios within each round. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    BENCH_CONTENDERS_MAX = 12,
    BENCH_ROUNDS_MAX = 255
};

struct bench_contender {
    const char *name;
    const void *arg;     /* for each of the functions */
    const char *preload; /* a library for LD_PRELOAD, or NULL */

    void (*setup)(const void *arg);    /* once, not timed; or NULL */
    void (*teardown)(const void *arg); /* the same */

    /* One of these two does the work `count` times. The harness times `run`, or counts its system
     * calls. `measure` returns its own total for all `count` times, in the row's unit: use it to
     * leave part of the work out of the time, and for bytes. */
    void (*run)(const void *arg, uint64_t count);
    double (*measure)(const void *arg, uint64_t count);

    double per; /* divides the figure, for a cost per byte or per descriptor; 0 means 1 */

    /* A peer's target, if any. */
    double faster; /* the peer's figure is at least this many times ours; 1 is "no slower" */
    double within; /* ours is at most this many times the peer's; 1.05 is "within 5%" */
};

enum bench_unit {
    BENCH_NANOSECONDS,
    BENCH_BYTES,
    BENCH_SYSTEM_CALLS /* of the thread that calls `run` */
};

/* Less is better in every row. For growth, make the large case ours and the small one its peer,
 * each with its `per`, and set `within`. */
struct bench_row {
    const char *name;
    enum bench_unit unit;
    int rounds;     /* 0 means 21 for times, else 1 */
    uint64_t count; /* for each round; 0 means what fills 10 ms for times, 1000 calls, or 1 */

    /* A ceiling for our own figure. Bytes and calls above it fail the run; times never do. */
    bool limited;
    double limit;

    struct bench_contender contenders[BENCH_CONTENDERS_MAX]; /* ours first */
};

/* The program defines this. It must only declare rows, and the same ones each time, because it also
 * runs in each process that has a `preload`. */
void bench_rows(void);

/* Measures and reports a row before it returns. */
void bench_row(const struct bench_row *row);

/* Whether this run only shows that the benchmarks work: one short round. Shrink slow work then. */
bool bench_quick(void);

/* The rest is for a contender's functions. */

/* Ends the contender, which the report shows as unavailable for this reason. */
_Noreturn void bench_unavailable(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends the contender and fails the run. Check results, so that broken work is never timed. */
_Noreturn void bench_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define BENCH_CHECK(condition)                                                                     \
    ((condition) ? (void)0 : bench_fail("%s:%d: %s", __FILE__, __LINE__, #condition))

/* Binds the calling thread to the run's CPU at `index`, or ends the contender as unavailable.
 * Contenders start on 0, and their threads inherit that; a partner thread calls bench_pin(1). */
void bench_pin(int index);

/* Keeps the compiler from dropping the work that wrote `*result`. */
static inline void bench_keep(const void *result)
{
    __asm__ volatile("" : : "r"(result) : "memory");
}

#endif
