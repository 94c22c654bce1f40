/* A wire's states, timers and events. The caller holds the wireup's lock. */
#ifndef FABOSD_CORE_WIRE_STATE_H
#define FABOSD_CORE_WIRE_STATE_H

#include "core/wire/records.h"

/* Unpredictable without the seed, and never 0. */
uint64_t fabosd__wire_random(struct fabosd_wireup *wireup);

/* Errors: -EMSGSIZE, -ENOMEM. Needs no lock. */
int fabosd__wire_copy(struct fabosd__wire_data *out, const void *bytes, size_t size);
void fabosd__wire_drop(struct fabosd__wire_data *data);

/* Returns a new half-open wire, or NULL. */
struct fabosd__wire *fabosd__wire_new(struct fabosd__wire_step *step,
                                      const struct fabosd__wire_key *key);

/* Sends a message on a wire; or answers one, with no wire, on the route by which it came. */
void fabosd__wire_send(struct fabosd__wire_step *step, struct fabosd__wire *wire,
                       enum fabosd__wire_type type);
void fabosd__wire_answer(struct fabosd__wire_step *step, const struct fabosd__wire_message *message,
                         enum fabosd__wire_type type, uint64_t nonce);

/* Moves to connecting, requested or established, with the timer and event that go with it. */
void fabosd__wire_enter(struct fabosd__wire_step *step, struct fabosd__wire *wire,
                        enum fabosd__wire_state state);

/* Starts an established wire's timeout afresh. */
void fabosd__wire_refresh(struct fabosd__wire_step *step, struct fabosd__wire *wire);

/* Sends a connecting wire's next HELLO or REQUEST at once, and restarts the pauses between retries.
 */
void fabosd__wire_ask_now(struct fabosd__wire_step *step, struct fabosd__wire *wire);

/* Ends a wire from this side, as closed or timed out; a requested one is rejected. May free it. */
void fabosd__wire_stop(struct fabosd__wire_step *step, struct fabosd__wire *wire,
                       enum fabosd_wire_event_kind kind);

/* Ends a wire of which the peer needs to hear no more. One that has not ended before, and that the
 * user holds, reports `kind`. May free it. */
void fabosd__wire_forget(struct fabosd_wireup *wireup, struct fabosd__wire *wire,
                         enum fabosd_wire_event_kind kind);

/* Serves the earliest timer. Returns false if none is due. */
bool fabosd__wire_tick(struct fabosd__wire_step *step);

/* Takes the next event, with its data copied to `data`. Returns false if there is none. */
bool fabosd__wire_next_event(struct fabosd_wireup *wireup, struct fabosd_wire_event *out,
                             uint8_t data[FABOSD_WIRE_DATA_MAX]);

#endif
