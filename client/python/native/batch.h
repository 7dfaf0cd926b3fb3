/*
 * batch.h - the two calls that the Python package makes for every message, at the least cost.
 *
 * A foreign call costs far more than libcrier's work for a message. So many events become one
 * MessagePack array, which Python decodes in one call. Each event adds three elements to it:
 *
 *   owner     the integer that was given as the event's owner
 *   details   nil for a message; otherwise ["status", kind, error, count, text, server, topic],
 *             ["reply", result, failure_text], ["call", id], ["watch", change] or ["update"]
 *   message   nil; [topic, args] if live and unstamped; or else
 *             [topic, args, origin, sender, version, time, ttl]
 */
#ifndef CRIER_PYTHON_BATCH_H
#define CRIER_PYTHON_BATCH_H

#include <crier/crier.h>
#include <msgpack.h>

/* A batch begins zeroed. Its members are valid until it is next taken or freed. */
struct batch {
    const char *data;
    size_t size;
    crier_draft *draft; /* If this is not NULL, the last event is an update that awaits it. */
    msgpack_sbuffer buffer;
    bool is_out_of_memory;
};

/* Take the next events. Returns their number, which is 0 if none waits, or a negative code. */
int batch_take(struct batch *batch, crier *client);
void batch_free(struct batch *batch);

/* This is crier_dispatch() for args that are one MessagePack array. */
int dispatch_packed(crier *client, const char *topic, const char *args, size_t size);

#endif
