/*
 * ring.h - a queue of bytes with a fixed capacity, which does the job of a socket's buffer.
 */
#ifndef CRIER_MEMORY_RING_H
#define CRIER_MEMORY_RING_H

#include "broker/base/minmax.h"
#include "proto/span.h"

enum {
    RING_CAPACITY = 256 << 10
};

struct ring {
    size_t start, size;
    uint8_t bytes[RING_CAPACITY];
};

/* Both return how many bytes they moved. */
static inline size_t ring_put(struct ring *ring, struct span bytes)
{
    size_t size = MIN(bytes.size, RING_CAPACITY - ring->size);
    size_t end = (ring->start + ring->size) % RING_CAPACITY;
    size_t before_wrap = MIN(size, RING_CAPACITY - end);
    span_copy(ring->bytes + end, (struct span){bytes.data, before_wrap});
    span_copy(ring->bytes, (struct span){bytes.data + before_wrap, size - before_wrap});
    ring->size += size;
    return size;
}

static inline size_t ring_take(struct ring *ring, uint8_t *out, size_t capacity)
{
    size_t size = MIN(capacity, ring->size);
    size_t before_wrap = MIN(size, RING_CAPACITY - ring->start);
    memcpy(out, ring->bytes + ring->start, before_wrap);
    memcpy(out + before_wrap, ring->bytes, size - before_wrap);
    ring->size -= size;
    /* An empty ring starts afresh, so that light traffic touches only its first page. */
    ring->start = ring->size > 0 ? (ring->start + size) % RING_CAPACITY : 0;
    return size;
}

#endif
