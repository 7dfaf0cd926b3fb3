/*
 * reader.h - from the transport's bytes to frames, and from each frame to what acts on it.
 *
 * The transport is read only when no whole frame is left. So a slow program holds no backlog of its
 * own. The backlog stays with the broker, which can thin it out or say what it dropped.
 */
#ifndef CRIER_SESSION_READER_H
#define CRIER_SESSION_READER_H

#include "client/lib/session/state.h"

/*
 * Read and act on frames. Returns 0 if there are no more for now, 1 if `clock` passed the deadline
 * or the queue of events filled first, or a negative code if the connection cannot go on.
 */
int crier_read_frames(struct crier_engine *engine, crier_clock *clock, double deadline,
                      struct crier_fault *fault);

/* Run the handlers for the client's own messages that wait for local echo now. */
void crier_read_local(struct crier_engine *engine);

#endif
