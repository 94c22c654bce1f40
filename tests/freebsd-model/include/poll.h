#ifndef MODEL_POLL_H
#define MODEL_POLL_H

#include_next <poll.h>

#define POLLINIGNEOF 0x0800 /* a bit that Linux does not use */

#endif
