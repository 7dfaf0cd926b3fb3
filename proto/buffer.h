/*
 * buffer.h - bytes that grow at the end. A zeroed buffer is empty and owns nothing.
 *
 * A failed allocation sets `failed` and turns later appends into no-ops, so a caller builds a
 * whole frame and checks once.
 */
#ifndef CRIER_PROTO_BUFFER_H
#define CRIER_PROTO_BUFFER_H

#include "proto/span.h"

struct crier_buffer {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
};

/* Only crier_buffer_reserve() calls this, when the space is not there yet. */
uint8_t *crier_buffer_grow(struct crier_buffer *buffer, size_t count);

/* Returns space for `count` more bytes, or NULL. The caller adds what it writes to `size`. */
static inline uint8_t *crier_buffer_reserve(struct crier_buffer *buffer, size_t count)
{
    if (buffer->failed || buffer->data == NULL || count > buffer->capacity - buffer->size)
        return crier_buffer_grow(buffer, count);
    return buffer->data + buffer->size;
}

/* Packing appends a few bytes at a time, and being inline turns those copies into stores. */
static inline void crier_buffer_append(struct crier_buffer *buffer, struct span bytes)
{
    uint8_t *space = crier_buffer_reserve(buffer, bytes.size);
    if (space != NULL)
        buffer->size += span_copy(space, bytes).size;
}

/* Remove `count` bytes from the front, by moving the rest. */
void crier_buffer_consume(struct crier_buffer *buffer, size_t count);

/* Give the memory back. The buffer can be used again. */
void crier_buffer_free(struct crier_buffer *buffer);

static inline void crier_buffer_clear(struct crier_buffer *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
}

static inline struct span crier_buffer_span(const struct crier_buffer *buffer)
{
    return (struct span){buffer->data, buffer->size};
}

#endif
