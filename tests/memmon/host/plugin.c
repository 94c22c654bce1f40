#include "plugin.h"

const struct copy copy = {fabosd_memmon_open, fabosd_memmon_watch, fabosd_memmon_drain,
                          fabosd_memmon_close};
