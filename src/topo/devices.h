/* Finding a topology's devices. */
#ifndef FABOSD_TOPO_DEVICES_H
#define FABOSD_TOPO_DEVICES_H

#include "topo/topo.h"

/* Discovers the devices if that is still to do. */
int fabosd__devices(const struct fabosd__devices **out, struct fabosd_topo *topo,
                    struct fabosd_error *err);

/* Finds the device named by the `length` bytes at `offset` of `text`. */
int fabosd__device_named(const struct fabosd__device **out, struct fabosd_topo *topo,
                         const char *text, size_t offset, size_t length, struct fabosd_error *err);

#endif
