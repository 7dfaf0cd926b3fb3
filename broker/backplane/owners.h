/*
 * owners.h - the sessions that own entries in Redis, and removing those entries when they end.
 *
 * Redis knows which entries a session owns. The broker notes the first topics that a session has
 * owned, so that as a rule one script does all that is needed, ahead of every later request. It
 * remembers a session that ended during an outage until Redis has removed its entries. The entries
 * of a broker that has died are removed by the other brokers' renewals.
 */
#ifndef CRIER_BACKPLANE_OWNERS_H
#define CRIER_BACKPLANE_OWNERS_H

#include "broker/core/backend.h"

struct backplane;

/*
 * Note a topic that the session is about to own, and set *name to the session's name in Redis.
 * Returns false if memory is short.
 */
bool owners_note_entry(struct span *name, struct backplane *backplane, struct reply_handle handle,
                       struct span topic);

bool owners_remove_entries(struct backend *backend, struct reply_handle handle);

/* The client of this ended session has another one, so give it time to cache its entries again. */
void owners_keep_for_successor(struct backplane *backplane, struct reply_handle handle);

/* Remove the entries whose owner is long gone, which a failover or a restart may bring back. */
void owners_find_orphans(struct backplane *backplane);

/* Ask Redis to remove more of what ended sessions have left. Returns false if that must wait. */
bool owners_release_one(struct backplane *backplane);

/* Call this once the pipeline is empty. */
void owners_free(struct backplane *backplane);

#endif
