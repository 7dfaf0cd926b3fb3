/*
 * buffer.c - bytes that grow at the end.
 */
#include "proto/buffer.h"

#include <stdlib.h>

enum {
    MIN_CAPACITY = 64
};

uint8_t *crier_buffer_grow(struct crier_buffer *buffer, size_t count)
{
    if (buffer->failed)
        return NULL;
    size_t capacity = buffer->data != NULL ? buffer->capacity * 2 : MIN_CAPACITY;
    if (capacity < buffer->size + count)
        capacity = buffer->size + count;
    uint8_t *data = realloc(buffer->data, capacity);
    if (data == NULL) {
        buffer->failed = true;
        return NULL;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return buffer->data + buffer->size;
}

void crier_buffer_consume(struct crier_buffer *buffer, size_t count)
{
    if (count == 0)
        return;
    buffer->size -= count;
    memmove(buffer->data, buffer->data + count, buffer->size);
}

void crier_buffer_free(struct crier_buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct crier_buffer){0};
}
