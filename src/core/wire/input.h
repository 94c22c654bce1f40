/* What each message does to a wire. The caller holds the wireup's lock. */
#ifndef FABOSD_CORE_WIRE_INPUT_H
#define FABOSD_CORE_WIRE_INPUT_H

#include "core/wire/records.h"

/* Acts on a message that came by `step->route`. Errors: -ENOENT, -ENOBUFS. */
int fabosd__wire_input(struct fabosd__wire_step *step, const struct fabosd__wire_message *message);

#endif
