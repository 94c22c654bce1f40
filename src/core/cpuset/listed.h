/* Naming a CPU set in a message. */
#ifndef FABOSD_CORE_CPUSET_LISTED_H
#define FABOSD_CORE_CPUSET_LISTED_H

#include "core/base/message.h"

/* A set as a list, or a summary of a long one, or "none". */
struct fabosd__phrase fabosd__listed(const struct fabosd_cpuset *set);

#endif
