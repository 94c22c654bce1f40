/* Sets of CPU numbers. Nothing here allocates or asks the machine. Part of <fabosd.h>. */
#ifndef FABOSD_CPUSET_H
#define FABOSD_CPUSET_H

#define FABOSD_CPU_MAX          8192    /* CPU numbers are below this, the kernel's own ceiling */
#define FABOSD_CPUSET_INPUT_MAX 1048576 /* longest text that parses, in bytes */
#define FABOSD_CPUSET_TEXT_MAX  27000   /* a buffer that holds any set in any format */

/* Copy by assignment. All zero is the empty set. Threads may share one that nobody writes. */
struct fabosd_cpuset {
    uint64_t words[FABOSD_CPU_MAX / 64];
};

/* Parses one of these forms, in time linear in the text:
 *
 *   0-7:2,12       a list of N, N-M, N-M:STRIDE and N-M:USED/GROUP, in decimal, separated by commas
 *                  or white space; empty text is the empty set
 *   0x1055         a mask
 *   0x1,,0x5       hwloc's mask: 32-bit words, highest first, where an empty inner word is 0
 *   mask:1,000000ff  the kernel's mask, as in sysfs and /proc
 *
 * Either letter case, a BOM, line ends, no-break spaces, an en dash for "-" and blanks around "-",
 * ":" and "/" are accepted. A zero-padded number of five or more digits is refused as a kernel mask
 * that lacks its "mask:".
 *
 * Errors: -EINVAL; -ERANGE for a CPU from FABOSD_CPU_MAX up; -E2BIG past FABOSD_CPUSET_INPUT_MAX.
 */
int fabosd_cpuset_parse(struct fabosd_cpuset *out, const char *text,
                        struct fabosd_error *err /* or NULL */);

enum fabosd_cpuset_style {
    FABOSD_CPUSET_LIST,       /* 0-3,32; the empty set is "" */
    FABOSD_CPUSET_MASK,       /* 0x10000000f */
    FABOSD_CPUSET_KERNEL_MASK /* 00000001,0000000f */
};

/* Writes the set as terminated text and returns its length. Errors: -EOVERFLOW, -EINVAL. */
int fabosd_cpuset_format(const struct fabosd_cpuset *set, enum fabosd_cpuset_style style, char *buf,
                         size_t size);

/* Members. Adding or removing a CPU outside [0, FABOSD_CPU_MAX) is -ERANGE. */
int fabosd_cpuset_add(struct fabosd_cpuset *set, int cpu);
int fabosd_cpuset_remove(struct fabosd_cpuset *set, int cpu);
bool fabosd_cpuset_has(const struct fabosd_cpuset *set, int cpu);
int fabosd_cpuset_count(const struct fabosd_cpuset *set);

/* The lowest member above `after`, the member at `index` (from 0), and the highest member; each is
 * -ENOENT if there is none. To visit a set:
 *
 *   for (int cpu = fabosd_cpuset_next(set, -1); cpu >= 0; cpu = fabosd_cpuset_next(set, cpu))
 */
int fabosd_cpuset_next(const struct fabosd_cpuset *set, int after);
int fabosd_cpuset_nth(const struct fabosd_cpuset *set, int index);
int fabosd_cpuset_last(const struct fabosd_cpuset *set);

/* Union, intersection and difference. `out` may be `a` or `b`. */
void fabosd_cpuset_or(struct fabosd_cpuset *out, const struct fabosd_cpuset *a,
                      const struct fabosd_cpuset *b);
void fabosd_cpuset_and(struct fabosd_cpuset *out, const struct fabosd_cpuset *a,
                       const struct fabosd_cpuset *b);
void fabosd_cpuset_minus(struct fabosd_cpuset *out, const struct fabosd_cpuset *a,
                         const struct fabosd_cpuset *b);

/* Whether a set has no member, lies within another, has the same members, or shares one. */
bool fabosd_cpuset_is_empty(const struct fabosd_cpuset *set);
bool fabosd_cpuset_is_subset(const struct fabosd_cpuset *part, const struct fabosd_cpuset *whole);
bool fabosd_cpuset_equal(const struct fabosd_cpuset *a, const struct fabosd_cpuset *b);
bool fabosd_cpuset_intersects(const struct fabosd_cpuset *a, const struct fabosd_cpuset *b);

#endif
