#include "plugin.h"

const struct plugin plugin = {fabosd_memmon_open, fabosd_memmon_watch, fabosd_memmon_drain,
                              fabosd_memmon_close};

char plugin_buffer[256 << 10];
