/*
 * store.h - keeps the cache on disk in a data directory, written by a separate thread.
 */
#ifndef CRIER_BROKER_STORE_H
#define CRIER_BROKER_STORE_H

#include <stdbool.h>

struct broker;
struct event_base;
struct store;

/*
 * Open or create the data directory, load it into the broker's cache, and save every later change.
 * With `keeps_sessions`, also restore the sessions that the last broker saved there. On failure,
 * log the cause and return NULL.
 */
struct store *store_open(struct broker *broker, struct event_base *loop, const char *directory,
                         bool keeps_sessions);

/* Returns whether the directory had saved sessions that could not be used. Accepts NULL. */
bool store_has_discarded_sessions(const struct store *store);

/*
 * Finish the pending writes, save the sessions if they are kept, and close. Returns false if saving
 * them failed, and logs why. Accepts NULL. Call this before the broker is freed.
 */
bool store_close(struct store *store);

#endif
