/*
 * lifecycle.h - how a session loses its connection, lingers, resumes and ends.
 *
 * Ending a session only stops it and queues its last frame. It then waits in the queue of ended
 * sessions, from which ops/ending.c sends its will and removes its subscriptions, in slices.
 */
#ifndef CRIER_BROKER_LIFECYCLE_H
#define CRIER_BROKER_LIFECYCLE_H

#include "broker/core/session/session.h"

/*
 * Begin an ERROR in the shared frame buffer. The caller packs `extra_fields` more, and calls
 * crier_frame_end().
 */
struct crier_buffer *session_begin_error(struct sessions *all, uint32_t id, enum crier_code code,
                                         const char *cause, size_t extra_fields);

/*
 * End the session. Its connection closes once what is queued has been written. The reason is for
 * the log, and may be NULL.
 */
void session_end(struct session *session, const char *reason);

/* These end the session too, with an ERROR as its last frame. */
void session_fail(struct session *session, uint32_t id, enum crier_code code, const char *cause);
void session_fail_for_memory(struct session *session);

/* This is for a broker that stops. With `tell_offset`, the ERROR says what was carried out. */
void session_shut_down(struct session *session, bool tell_offset);

/*
 * Tell a connected client to go, as session_shut_down() does, but keep its session for this long,
 * with no connection, will, key or id. Returns false, having done nothing, if memory is short.
 */
bool session_hand_over(struct session *session, bool tell_offset, uint32_t keep_ms);

/* Make a resumable session fit to be saved: end a job that cannot be, and disconnect it. */
void session_suspend(struct session *session);

/* Close the connection now. Its session lingers if it can, and otherwise ends. */
void session_drop_connection(struct connection *connection, const char *reason);

/* Call this when all that will ever come from the connection is handled. False if it closed. */
bool session_on_end_of_input(struct connection *connection, const char *reason);

/* Call this after a write. It closes a connection that is done, and then returns false. */
bool session_close_if_done(struct connection *connection);

/* Move a connection that has just said HELLO to the session that it resumes. */
void session_adopt_connection(struct session *session, struct connection *connection);

void session_on_timer(struct session *session);

/* Free the session if it has ended and nothing refers to it. */
void session_free_if_unused(struct session *session);

#endif
