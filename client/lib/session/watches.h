/*
 * watches.h - keeping mirrors of the cache right, across gaps and sessions.
 *
 * The broker knows a watch by the id of its WATCH. So that request stays in use after its OK, and
 * in the end becomes the UNWATCH. To watch again, a watch gives its request up and makes another.
 */
#ifndef CRIER_SESSION_WATCHES_H
#define CRIER_SESSION_WATCHES_H

#include "client/lib/handlers/mirror.h"
#include "client/lib/session/state.h"

enum {
    CRIER_MAX_WATCHES = 10000
};

/* The library's own watches report through this. They tell the program nothing, even on failure. */
typedef void crier_own_watch_fn(struct crier_engine *engine, crier_watch_event event,
                                const crier_message *entry, void *owner);

struct crier_watch {
    crier_handle handle;
    crier_watch_fn *on_event; /* Either callback may be NULL. */
    crier_own_watch_fn *on_own_event;
    void *owner;
    int state;    /* See crier_watch_state(). */
    bool has_gap; /* A gap came during the snapshot, so another snapshot must follow. */
    struct crier_mirror mirror;
    struct crier_request *request; /* The WATCH that feeds the mirror, or NULL. */
    struct crier_deferred start;
    struct crier_list link, sweep_link; /* The second links to itself when it is in no list. */
    char pattern[];
};

void crier_watches_init(struct crier_watches *watches);
void crier_watches_free(struct crier_watches *watches);

/* The pattern must be valid. The caller sets the callback. Returns 0, or a negative code. */
int crier_watch_add(struct crier_watch **out, struct crier_engine *engine, struct span pattern,
                    void *owner);

/* Returns NULL for a stale handle. */
struct crier_watch *crier_watch_find(const struct crier_watches *watches, crier_handle handle);

/* This is safe in any callback, because the watch is freed only later. */
void crier_watch_remove(struct crier_engine *engine, struct crier_watch *watch);
int crier_watches_remove_owner(struct crier_engine *engine, const void *owner);

/* Act on a WATCH frame. Returns false if it is malformed. */
bool crier_watch_on_change(struct crier_engine *engine, const struct crier_frame *frame);

/* Act on the OK to a WATCH, which ends its snapshot. */
void crier_watch_on_ok(struct crier_engine *engine, struct crier_request *request);

/* Changes may be missing, so ask for new snapshots. Only a new session revives a failed watch. */
void crier_watches_renew(struct crier_engine *engine, bool is_new_session);

static inline bool crier_watches_have_work(const struct crier_watches *watches)
{
    return !crier_list_is_empty(&watches->sweeping) || !crier_list_is_empty(&watches->ended);
}

/* Remove stale entries and free ended watches, until the deadline. Returns true if work remains. */
bool crier_watches_continue(struct crier_engine *engine, double deadline);

#endif
