/*
 * worker.h - the worker's side of a call: the served patterns, and the calls in hand.
 *
 * The broker reuses its numbers for calls, and they mean nothing in another session. So the program
 * gets an id of ours, which is never used twice.
 */
#ifndef CRIER_SESSION_WORKER_H
#define CRIER_SESSION_WORKER_H

#include "client/lib/session/encode.h"
#include "client/lib/session/state.h"

/* The library fails a call with one of these texts if the program cannot be given the call. */
#define CRIER_WORKER_NOT_SERVING "the worker no longer serves this topic"
#define CRIER_WORKER_NO_MEMORY "the worker is out of memory"

enum {
    CRIER_MAX_SERVICES = 1000
};

void crier_worker_init(struct crier_worker *worker, uint64_t seed);
void crier_worker_free(struct crier_worker *worker);

/* The pattern must be valid. Returns the service's handle, or a negative code. */
crier_handle crier_service_add(struct crier_engine *engine, struct span pattern,
                               crier_call_fn *on_call, void *owner, unsigned concurrency);

/* Set *out to the service's owner. Returns false for a stale handle. */
bool crier_service_find_owner(void **out, const struct crier_worker *worker, crier_handle handle);

/* Each returns how many services it removed. */
int crier_service_remove(struct crier_engine *engine, crier_handle handle);
int crier_services_remove_owner(struct crier_engine *engine, const void *owner);

/* Give a CALL frame to its service. Returns 0, CRIER_EPROTOCOL or CRIER_ENOMEM. */
int crier_worker_on_call(struct crier_engine *engine, const struct crier_frame *frame);

/* Answer the call with `args`, or if that is NULL, fail it with `text`. See crier_answer(). */
int crier_worker_answer(struct crier_engine *engine, crier_call_id id,
                        const struct crier_args *args, const char *text);

/* Forget the calls in hand, and serve every pattern again in the next session. */
void crier_worker_end_session(struct crier_engine *engine);

#endif
