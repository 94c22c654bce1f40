/* What the files of the harness share. */
#ifndef BENCH_INTERNAL_H
#define BENCH_INTERNAL_H

#include "harness.h"

#include <stdio.h>
#include <sys/types.h>

enum outcome {
    OUTCOME_MEASURED,
    OUTCOME_UNAVAILABLE,
    OUTCOME_FAILED
};

/* A contender's answer to its setup, to a round, and to its teardown. */
struct reply {
    enum outcome outcome;
    double total;
    int64_t elapsed_ns;
    char reason[200];
};

/* A contender's process, as the harness sees it. */
struct worker {
    pid_t pid;
    int socket;
    struct reply last; /* once this is not OUTCOME_MEASURED, requests do nothing */
    uint64_t count;
    double samples[BENCH_ROUNDS_MAX];
};

/* worker.c: the contender's side. A request is a count; 0 asks for the teardown. */
void worker_prepare(void);
_Noreturn void worker_serve(const struct bench_row *row, int index, int socket);

/* report.c: prints the row, also to `json` unless that is NULL. False if the run must fail. */
bool report_row(const struct bench_row *row, const struct worker *workers, int contenders,
                int rounds, FILE *json);

#endif
