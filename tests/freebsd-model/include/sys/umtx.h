#ifndef MODEL_SYS_UMTX_H
#define MODEL_SYS_UMTX_H

#include <stdint.h>
#include <time.h>

#define UMTX_OP_WAKE      3
#define UMTX_OP_WAIT_UINT 11

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*) */
struct _umtx_time {
    struct timespec _timeout;
    uint32_t _flags;
    uint32_t _clockid;
};

int _umtx_op(void *word, int operation, unsigned long value, void *size, void *timeout);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

#endif
