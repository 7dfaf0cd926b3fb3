/*
 * embedded.h - what libcrier-memory offers to libcrier: brokers, and byte streams to them.
 *
 * This is ABI. A game has libcrier-memory linked in, and may run with a later shared libcrier, so
 * the structs may only grow at the end. The caller lets one thread in at a time, and nothing
 * blocks.
 */
#ifndef CRIER_TRANSPORT_EMBEDDED_H
#define CRIER_TRANSPORT_EMBEDDED_H

#include <stddef.h>
#include <stdint.h>

struct crier_embedded_broker;
struct crier_embedded_stream;

/* libcrier-memory makes no call to the system, so libcrier lends it these. */
struct crier_embedded_system {
    void (*random)(void *out, size_t size);
    uint64_t (*clock)(void);      /* This returns microseconds on a monotonic clock. */
    uint64_t (*wall_clock)(void); /* This returns the microseconds since 1970. */
};

struct crier_embedded_ops {
    size_t size; /* This is sizeof(struct crier_embedded_ops), which tells what members exist. */

    /* create() returns NULL if memory is short. Disconnect every stream before destroy(). */
    struct crier_embedded_broker *(*create)(const struct crier_embedded_system *system);
    void (*destroy)(struct crier_embedded_broker *broker);

    /* Do a little of the work that is due, if any. Returns the clock's time when more is due. */
    uint64_t (*run)(struct crier_embedded_broker *broker);

    /*
     * Returns NULL if memory is short. run() calls `wake` when the stream has something to read, or
     * has space again after a short write.
     */
    struct crier_embedded_stream *(*connect)(struct crier_embedded_broker *broker,
                                             void (*wake)(void *context), void *context);
    void (*disconnect)(struct crier_embedded_stream *stream);

    /* Both return a count of bytes, which may be 0. read() returns -1 at the stream's end. */
    int (*read)(struct crier_embedded_stream *stream, void *out, size_t capacity);
    size_t (*write)(struct crier_embedded_stream *stream, const void *bytes, size_t size);
};

#endif
