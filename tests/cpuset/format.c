/* The formatter, case by case. */
#include "support/test.h"

#include <stdio.h>
#include <string.h>

static char text[FABOSD_CPUSET_TEXT_MAX];

TEST(each_style_fits_exactly_or_leaves_nothing)
{
    static const char *const rows[][3] = {
        {"", "0x0", "00000000"},
        {"0-3,32", "0x10000000f", "00000001,0000000f"},
        {"31", "0x80000000", "80000000"},
        {"1,3-4,64", "0x1000000000000001a", "00000001,00000000,0000001a"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        const struct fabosd_cpuset set = cpus_of(rows[i][0]);
        for (enum fabosd_cpuset_style style = 0; style <= FABOSD_CPUSET_KERNEL_MASK; style++) {
            const size_t length = strlen(rows[i][style]);
            for (size_t size = 0; size <= length; size++) {
                memset(text, '#', length + 1);
                CHECK_EQ(fabosd_cpuset_format(&set, style, text, size), -EOVERFLOW);
                CHECK(text[size] == '#' && (size == 0 || text[0] == '\0'));
            }
            CHECK_EQ(fabosd_cpuset_format(&set, style, text, length + 1), length);
            CHECK_STR(text, rows[i][style]);
        }
    }
}

TEST(unknown_style_is_refused)
{
    const struct fabosd_cpuset set = cpus_of("1");
    text[0] = '#';
    CHECK_EQ(fabosd_cpuset_format(&set, (enum fabosd_cpuset_style)3, text, sizeof text), -EINVAL);
    CHECK_STR(text, "");
}

static int width_of(int cpu)
{
    return snprintf(NULL, 0, "%d,", cpu);
}

/* longest[cpu] is the most that the CPUs from `cpu` up can take, with a separator after each
 * number. A run of more than two is never longer than a pair and then a gap. */
TEST(text_max_holds_the_longest_list)
{
    static int longest[FABOSD_CPU_MAX + 3];
    static int run[FABOSD_CPU_MAX];
    for (int cpu = FABOSD_CPU_MAX - 1; cpu >= 0; cpu--) {
        for (int members = 0, width = 0; members <= 2 && cpu + members <= FABOSD_CPU_MAX;
             width += width_of(cpu + members++)) {
            if (width + longest[cpu + members + 1] > longest[cpu]) {
                longest[cpu] = width + longest[cpu + members + 1];
                run[cpu] = members;
            }
        }
    }
    struct fabosd_cpuset set = {0};
    for (int cpu = 0; cpu < FABOSD_CPU_MAX; cpu += run[cpu] + 1) {
        for (int i = 0; i < run[cpu]; i++)
            CHECK_OK(fabosd_cpuset_add(&set, cpu + i));
    }
    CHECK_EQ(fabosd_cpuset_format(&set, FABOSD_CPUSET_LIST, text, sizeof text), longest[0] - 1);
    set = cpus_of("0-8191");
    CHECK_EQ(fabosd_cpuset_format(&set, FABOSD_CPUSET_MASK, text, sizeof text), 2 + 2048);
    CHECK_EQ(fabosd_cpuset_format(&set, FABOSD_CPUSET_KERNEL_MASK, text, sizeof text), 256 * 9 - 1);
}
