/*
 * writer.h - filling the session's stream, and writing it to the transport.
 *
 * Four things feed the stream, in the order in which the program asked for them: the outbox, the
 * changes to subscriptions, the deferred frames, and the barrier. The last three carry their
 * position in the outbox.
 */
#ifndef CRIER_SESSION_WRITER_H
#define CRIER_SESSION_WRITER_H

#include "client/lib/session/state.h"

/* Write until all is written, the transport is full or the deadline passes. No callback runs. */
void crier_write_frames(struct crier_engine *engine, double deadline);

/*
 * Report and drop the first frames while they must not be sent: they are too large or too new for
 * this broker, answer a call of an earlier session, or make a call that has timed out.
 */
void crier_drop_unsendable(struct crier_engine *engine, double deadline);

/* Returns true if the client is online, and neither of those two has anything to do. */
bool crier_writer_is_idle(const struct crier_engine *engine);

/* Returns whether crier_write_frames() could get further now. */
bool crier_writer_has_work(const struct crier_engine *engine);

#endif
