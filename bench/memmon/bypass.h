/* The rows that count how often look-ups bypass a cache. */
#ifndef BENCH_MEMMON_BYPASS_H
#define BENCH_MEMMON_BYPASS_H

void bypass_rows(void);

#endif
