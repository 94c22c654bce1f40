/* The answer to the request for FABOSD__HOOKS_ROUTES. */
#ifndef FABOSD_HOOKS_ROUTES_H
#define FABOSD_HOOKS_ROUTES_H

#include "hooks/shared.h"

extern __attribute__((visibility("hidden"))) struct fabosd__hooks_routes routes;

#endif
