#include "core/cpuset/listed.h"

#include <stdio.h>

struct fabosd__phrase fabosd__listed(const struct fabosd_cpuset *set)
{
    struct fabosd__phrase phrase = {"none"};
    if (!fabosd_cpuset_is_empty(set) &&
        fabosd_cpuset_format(set, FABOSD_CPUSET_LIST, phrase.text, sizeof phrase.text) < 0)
        (void)snprintf(phrase.text, sizeof phrase.text, "%d,...,%d (%d in all)",
                       fabosd_cpuset_next(set, -1), fabosd_cpuset_last(set),
                       fabosd_cpuset_count(set));
    return phrase;
}
