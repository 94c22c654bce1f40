/* The conditions that a host may put an operation in, and the stack that the operation takes. */
#ifndef TEST_SWEEP_HOST_H
#define TEST_SWEEP_HOST_H

enum host {
    HOST_PLAIN,
    HOST_WITHOUT_STDIO, /* descriptors 0, 1 and 2 are closed, and must stay so */
    HOST_LOCKED         /* after mlockall(MCL_FUTURE), where the test may lock enough */
};

/* Puts this process in a condition for good. Every log message is formatted from then on. */
void host_become(enum host host);

/* These go around an operation, which `text` names. The second checks what it has done. */
void host_before(const char *text);
void host_after(void);

#endif
