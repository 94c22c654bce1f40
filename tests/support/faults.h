/* Fault injection. In a suite with FAULTS, the calls that faults.c and wraps.c list pass through
 * here, whether the library or the test makes them. Calls go by their plain names: "open", never
 * "open64". */
#ifndef TEST_FAULTS_H
#define TEST_FAULTS_H

/* Runs before each call, except those that it makes itself. Returns 0 to let the call through, or
 * the errno to fail it with. `path` is the call's path argument, or NULL. */
typedef int fault_hook(const char *call, const char *path);

/* Each of these three replaces whatever was set up before, and restarts the count. */
void fault_set_hook(fault_hook *hook);

/* Lets `skip` calls of that name through, then fails `times` of them (-1: all) with `error`. */
void fault_fail(const char *call, int skip, int times, int error);

/* Only counts the calls of that name, or with NULL of any. */
void fault_count(const char *call);

/* Ends all that, and returns how many calls were seen. */
int fault_stop(void);

#endif
