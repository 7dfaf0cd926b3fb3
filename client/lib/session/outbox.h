/*
 * outbox.h - queueing the program's requests, and the barrier that waits for them.
 *
 * The outbox belongs to the client, and the stream belongs to one session. The writer moves frames
 * across only as fast as the transport takes them. So an ACK or PING never waits behind the whole
 * outbox, and a session that ends takes little with it.
 */
#ifndef CRIER_SESSION_OUTBOX_H
#define CRIER_SESSION_OUTBOX_H

#include "client/lib/session/encode.h"
#include "client/lib/session/state.h"

static inline bool crier_session_lacks(const struct crier_session *session, unsigned features)
{
    return (features & ~session->features) != 0;
}

/* Returns 0 if the client takes new work that needs these features of a broker, or else why not. */
int crier_check_available(const struct crier_engine *engine, unsigned features);

/*
 * Queue a frame with args, and if `echoes`, queue it for local delivery too. A CACHE or CALL gets
 * its request here, which *out is set to if the result is 0. `out` may be NULL.
 * Returns 0, CRIER_LOCAL_ONLY, or a negative code with nothing done.
 */
int crier_outbox_add_message(struct crier_request **out, struct crier_engine *engine,
                             struct crier_outgoing *message, unsigned features, bool echoes);

/* Queue the frame in the scratch buffer, whatever the limit. Returns false if memory is short. */
bool crier_outbox_add_scratch(struct crier_engine *engine);

/*
 * To queue any other request: begin it, build its frame in the scratch buffer, and finish it.
 * Both return 0, or a negative code with nothing done.
 */
int crier_outbox_begin_request(struct crier_request **out, struct crier_engine *engine,
                               enum crier_op op, struct span subject, unsigned features);
int crier_outbox_finish_request(struct crier_engine *engine, struct crier_request *request,
                                crier_reply_fn *on_reply, void *owner);

/* Ask for a PING, or a BYE when closing, after all that is queued now. */
void crier_barrier_set(struct crier_engine *engine);

/* Returns whether the barrier is answered, and the work that earlier answers began is done. */
static inline bool crier_barrier_has_passed(const struct crier_engine *engine)
{
    return engine->barrier.state == CRIER_BARRIER_PASSED &&
           crier_list_is_empty(&engine->watches.sweeping) &&
           crier_list_is_empty(&engine->updates.paused) && engine->updates.postponed_count == 0;
}

/* Call this after queueing work for an earlier request, so that crier_sync() waits for it too. */
void crier_barrier_extend(struct crier_engine *engine);

#endif
