/*
 * updates.h - reading an entry, changing it, and storing it if nobody stored first.
 *
 * Only a conflict makes an update store again, because only then is it certain that the last store
 * had no effect. One client's updates of a topic take turns, so they never conflict with each
 * other. After a conflict an update pauses for a random time, so that rivals stop colliding.
 */
#ifndef CRIER_SESSION_UPDATES_H
#define CRIER_SESSION_UPDATES_H

#include "client/lib/session/state.h"

enum {
    CRIER_MAX_UPDATES = 1000,
    CRIER_MAX_UPDATE_ATTEMPTS = 100
};

struct crier_update_request {
    crier_update_fn *change;
    double ttl;
    unsigned flags;
    crier_reply_fn *on_done;
    void *owner;
};

struct crier_draft {
    struct crier_update *update;
    struct crier_buffer *args; /* The buffer is empty until the program sets them. */
    int error;                 /* Why the last crier_draft_set() failed, or 0. */
};

void crier_updates_free(struct crier_updates *updates);

/* Returns 0, or a negative code with nothing done. */
int crier_update_begin(struct crier_engine *engine, struct span topic,
                       const struct crier_update_request *request);

/* Returns when the next paused update goes on, or INFINITY. */
double crier_updates_next_time(const struct crier_updates *updates);

/* Let the updates that were paused until `now` go on, until the clock passes `deadline`. */
void crier_updates_continue(struct crier_engine *engine, double now, double deadline);

/*
 * A `change` callback may postpone its answer. Later, open a draft for the update, and submit that
 * draft with the same message that the callback got. Neither step runs a callback. Opening returns
 * false if the update was cancelled meanwhile, and the draft must be submitted even then.
 */
struct crier_update *crier_update_postpone(struct crier_engine *engine, const crier_draft *draft);
bool crier_update_open_draft(crier_draft *out, struct crier_engine *engine,
                             struct crier_update *update);
void crier_update_submit(struct crier_engine *engine, const crier_draft *draft,
                         const crier_message *current);

/* Cancel this owner's updates, and return how many there were. A queued store is still sent. */
int crier_updates_remove_owner(struct crier_updates *updates, const void *owner);

/* Give every update its outcome now, because no callback will run after this. */
void crier_updates_close(struct crier_engine *engine);

/* End the updates that remain when the last session's requests have all failed. */
void crier_updates_abandon(struct crier_engine *engine);

#endif
