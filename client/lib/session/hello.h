/*
 * hello.h - HELLO and its answer, which are outside the session's stream.
 *
 * Nothing else is written until the answer has come. That costs a round trip. In return a refusal
 * puts nothing in doubt, and no frame is sent before the broker's limit on its size is known.
 */
#ifndef CRIER_SESSION_HELLO_H
#define CRIER_SESSION_HELLO_H

#include "client/lib/session/state.h"

/* Each function that returns an int returns 0 or a negative code. */

int crier_hello_init(struct crier_hello *hello, const crier_options *options, bool is_in_process);
void crier_hello_free(struct crier_hello *hello);

/* Build the frame for a new connection. It asks to resume the session, if that is possible. */
int crier_hello_build(struct crier_engine *engine);

/* Act on the broker's first frame. Success leaves the engine online, or recovering. */
int crier_hello_on_answer(struct crier_engine *engine, const struct crier_frame *frame,
                          struct crier_fault *fault);

/* Go online in the new session, once the recovery from the last one is done. */
void crier_hello_open_session(struct crier_engine *engine);

#endif
