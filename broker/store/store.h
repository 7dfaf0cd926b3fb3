/*
 * store.h - the cache on disk: a data directory, written from a thread of its own.
 */
#ifndef CRIER_BROKER_STORE_H
#define CRIER_BROKER_STORE_H

struct broker;
struct event_base;
struct store;

/*
 * Open or make the data directory, load it into the broker's cache and record its changes from
 * now on. On failure, logs the cause and what to do, and returns NULL.
 */
struct store *store_open(struct broker *broker, struct event_base *loop, const char *directory);

/* Wait for the changes under way, and close. Accepts NULL. Call it before the broker is freed. */
void store_close(struct store *store);

#endif
