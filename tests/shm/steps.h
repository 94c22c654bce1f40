/* Stepping through an action, one wrapped call at a time. */
#ifndef TEST_STEPS_H
#define TEST_STEPS_H

#include "shm/segments.h"
#include "support/faults.h"

/* From now on, `action` is the hook for the call with this number, counted from 0. `others`, unless
 * NULL, is the hook for the rest, and the calls that it fails are not counted. */
void at_step(int step, fault_hook *action, fault_hook *others);

/* Ends that, and returns whether the step was reached. */
bool step_reached(void);

/* Runs `body` in a child that is killed at this step. Returns false if it ended before. */
bool killed_at_step(int step, void (*body)(void), fault_hook *others);

/* A body: makes `name`, fills it and closes it. */
void live_a_whole_life(void);

/* A hook that fails with EIO, except in the calls that undo things. */
int fail_with_eio(const char *call, const char *path);

/* Makes a deadline of this length, set from now on, run out after SHORT_WAIT. */
void shorten_wait(int64_t ns);

#endif
