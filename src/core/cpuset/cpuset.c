/* Members and algebra of CPU sets. */
#include "core/base/util.h"

#include <string.h>

enum {
    WORDS = FABOSD_CPU_MAX / 64
};

static bool is_cpu(int cpu)
{
    return cpu >= 0 && cpu < FABOSD_CPU_MAX;
}

static uint64_t bit_of(int cpu)
{
    return UINT64_C(1) << (cpu % 64);
}

int fabosd_cpuset_add(struct fabosd_cpuset *set, int cpu)
{
    if (!is_cpu(cpu))
        return -ERANGE;
    set->words[cpu / 64] |= bit_of(cpu);
    return 0;
}

int fabosd_cpuset_remove(struct fabosd_cpuset *set, int cpu)
{
    if (!is_cpu(cpu))
        return -ERANGE;
    set->words[cpu / 64] &= ~bit_of(cpu);
    return 0;
}

bool fabosd_cpuset_has(const struct fabosd_cpuset *set, int cpu)
{
    return is_cpu(cpu) && (set->words[cpu / 64] & bit_of(cpu)) != 0;
}

int fabosd_cpuset_count(const struct fabosd_cpuset *set)
{
    int count = 0;
    for (int i = 0; i < WORDS; i++)
        count += __builtin_popcountll(set->words[i]);
    return count;
}

int fabosd_cpuset_next(const struct fabosd_cpuset *set, int after)
{
    if (after >= FABOSD_CPU_MAX - 1)
        return -ENOENT;
    const int from = after < 0 ? 0 : after + 1;
    uint64_t candidates = ~(bit_of(from) - 1);
    for (int i = from / 64; i < WORDS; i++, candidates = UINT64_MAX) {
        if ((set->words[i] & candidates) != 0)
            return i * 64 + __builtin_ctzll(set->words[i] & candidates);
    }
    return -ENOENT;
}

int fabosd_cpuset_nth(const struct fabosd_cpuset *set, int index)
{
    for (int i = 0; i < WORDS && index >= 0; i++) {
        uint64_t word = set->words[i];
        const int members = __builtin_popcountll(word);
        if (index < members) {
            for (; index > 0; index--)
                word &= word - 1;
            return i * 64 + __builtin_ctzll(word);
        }
        index -= members;
    }
    return -ENOENT;
}

int fabosd_cpuset_last(const struct fabosd_cpuset *set)
{
    for (int i = WORDS - 1; i >= 0; i--) {
        if (set->words[i] != 0)
            return i * 64 + 63 - __builtin_clzll(set->words[i]);
    }
    return -ENOENT;
}

void fabosd_cpuset_or(struct fabosd_cpuset *out, const struct fabosd_cpuset *a,
                      const struct fabosd_cpuset *b)
{
    for (int i = 0; i < WORDS; i++)
        out->words[i] = a->words[i] | b->words[i];
}

void fabosd_cpuset_and(struct fabosd_cpuset *out, const struct fabosd_cpuset *a,
                       const struct fabosd_cpuset *b)
{
    for (int i = 0; i < WORDS; i++)
        out->words[i] = a->words[i] & b->words[i];
}

void fabosd_cpuset_minus(struct fabosd_cpuset *out, const struct fabosd_cpuset *a,
                         const struct fabosd_cpuset *b)
{
    for (int i = 0; i < WORDS; i++)
        out->words[i] = a->words[i] & ~b->words[i];
}

bool fabosd_cpuset_is_empty(const struct fabosd_cpuset *set)
{
    return fabosd_cpuset_next(set, -1) < 0;
}

bool fabosd_cpuset_is_subset(const struct fabosd_cpuset *part, const struct fabosd_cpuset *whole)
{
    uint64_t outside = 0;
    for (size_t i = 0; i < WORDS; i++)
        outside |= part->words[i] & ~whole->words[i];
    return outside == 0;
}

bool fabosd_cpuset_equal(const struct fabosd_cpuset *a, const struct fabosd_cpuset *b)
{
    return memcmp(a->words, b->words, sizeof a->words) == 0;
}

bool fabosd_cpuset_intersects(const struct fabosd_cpuset *a, const struct fabosd_cpuset *b)
{
    struct fabosd_cpuset common;
    fabosd_cpuset_and(&common, a, b);
    return !fabosd_cpuset_is_empty(&common);
}
