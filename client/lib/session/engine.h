/*
 * engine.h - the session engine: all of a client but its sockets, clock and threads.
 *
 * libcrier has five layers, and each includes only the layers below it:
 *
 *     api/        the public calls, which check their arguments and drive the engine
 *     session/    the engine: handshake, resuming, acknowledgements, requests, calls, watches
 *     handlers/   the program's handlers and subscriptions, delivery to them, and mirrors
 *     transport/  the interface to a byte stream, and its implementation for the network
 *     platform/   sockets, waiting, name lookup and time, which a port writes again
 *
 * A message takes this way through the engine:
 *
 *     outbox.c -> writer.c -> the stream -> transport -> reader.c -> handlers/delivery.c
 *
 * The modules here share the data in state.h. Each uses only those in the rows below its own, and
 * reports a broken connection upwards by returning a fault:
 *
 *     engine
 *     connection, reader, writer
 *     hello, replies, updates
 *     entries, recovery
 *     owned
 *     calls, heartbeat, inspect, pacing, settings, watches, worker
 *     control, deferred, errors, events, outbox, report
 *     encode, pacer, queue, requests, servers
 */
#ifndef CRIER_SESSION_ENGINE_H
#define CRIER_SESSION_ENGINE_H

#include "client/lib/session/state.h"

/*
 * Set up a zeroed engine, which passes `client` to callbacks and must not move. The options must be
 * checked and complete. The engine owns the transport, and must be freed, even if this fails.
 * Returns 0 or CRIER_ENOMEM.
 */
int crier_engine_init(struct crier_engine *engine, crier *client,
                      const struct crier_addresses *servers, const crier_options *options,
                      const struct crier_environment *environment);
void crier_engine_free(struct crier_engine *engine);

/* Connect, read, run callbacks and write, without waiting, for a short time within the deadline. */
void crier_engine_step(struct crier_engine *engine, double now, double deadline);

/* Returns whether another step would get further without waiting. */
bool crier_engine_has_work(const struct crier_engine *engine);

/* Returns how long the caller may wait on the transport before the next step. */
double crier_engine_timeout(const struct crier_engine *engine);

#endif
