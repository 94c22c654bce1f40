/* Fails each allocation and each system call of the library in turn, with each of ENOMEM, EINTR,
 * EMFILE, EPERM and ENOSYS, once and for as long as the operation lasts.
 *
 * A test is the body of `while (sweep_next())`. It uses an object from its open to its close, with
 * each operation inside TRY, and checks that the object works. It needs no error paths: TRY holds a
 * failure to the contract and then repeats the operation undisturbed. Further runs have no fault,
 * but one of the conditions of host.h, and every run holds each operation to its bound on stack. */
#ifndef TEST_SWEEP_H
#define TEST_SWEEP_H

#include "support/test.h"

/* Checks that the last run left no descriptor, mapping, thread or memory behind, and plans the next
 * fault. The runs take place in forked children; the code behind the loop runs only in the test. */
bool sweep_next(void);

/* Has the sweeps of this test fail calls only with ENOMEM, for operations that take long. */
void sweep_briefly(void);

/* Returns the result of `call`. If a fault makes it fail, that must be with the fault's own error,
 * and never with EINTR from a call that signals interrupt. */
#define TRY(call) TRY_AND(sweep_nothing, call, true)

/* After a failure the variable `out` must also be unchanged, and `aftermath` true. */
#define TRY_OUT(out, call) TRY_AND(out, call, true)
#define TRY_AND(out, call, aftermath)                                                              \
    (sweep_arm(SWEEP_MARK #call, &(out), sizeof(out)), /* NOLINT(bugprone-sizeof-expression) */    \
     sweep_stands(call) ? sweep_result() : (CHECK(aftermath), sweep_repeated(call)))

/* For an operation that has no result. */
#define TRY_VOID(call) (sweep_arm(SWEEP_MARK #call, NULL, 0), call, (void)sweep_stands(0))

/* An operation that is given `&why` must explain its failure there. */
extern struct fabosd_error why;

/* Whether this run's fault has struck yet: at all; in a call or an operation with this in its name;
 * with EPERM or ENOSYS, for which an operation may do without what was refused. */
bool sweep_struck(void);
bool sweep_struck_in(const char *part);
bool sweep_refused(void);

/* Whether it lasts, so that it may also strike the calls that undo an operation. */
bool sweep_lasts(void);

/* ---- For the macros ---- */

#define SWEEP_MARK "swept: " /* complete.sh looks for it in the program */

extern char sweep_nothing;
void sweep_arm(const char *text, void *out, size_t size);
bool sweep_stands(int64_t result);
int64_t sweep_result(void);
int64_t sweep_repeated(int64_t result);

#endif
