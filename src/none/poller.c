/* For an OS with nothing better than poll(2). */
#include "core/pollset/sys.h"

const struct fabosd__poller_ops *const fabosd__native_poller = &fabosd__poll_poller;
