/*
 * stream.c - one end of a session's two streams.
 */
#include "proto/stream.h"

#include "proto/pack.h"

#include <assert.h>

enum {
    MAX_GROWTH = 64 << 10
};

static void release_chain(struct crier_pool *pool, struct crier_chunk *chunk)
{
    while (chunk != NULL) {
        struct crier_chunk *next = chunk->next;
        crier_chunk_release(pool, chunk);
        chunk = next;
    }
}

void crier_stream_reset(struct crier_stream *stream, struct crier_pool *pool)
{
    release_chain(pool, stream->head);
    *stream = (struct crier_stream){0};
}

static void link_tail(struct crier_stream *stream, struct crier_chunk *chunk)
{
    if (stream->tail != NULL)
        stream->tail->next = chunk;
    else
        stream->head = chunk;
    stream->tail = chunk;
}

bool crier_stream_grow(struct crier_stream *stream, struct crier_pool *pool, size_t size)
{
    /*
     * A chunk is twice the one that filled up, so a quiet stream stays tiny and a busy one has few
     * chunks. Every third is not, or the receivers of one flood would all fill theirs at the same
     * message, and thousands of fresh pages at once would stall the broker.
     */
    size_t factor = ++pool->growths % 3 == 0 ? 1 : 2;
    size_t capacity = stream->tail != NULL ? factor * stream->tail->capacity : 0;
    if (capacity > MAX_GROWTH)
        capacity = MAX_GROWTH;

    /* A stream that is acknowledged as fast as it fills needs no larger chunks. */
    uint64_t unacknowledged = stream->end - stream->acknowledged;
    if (capacity > 2 * unacknowledged)
        capacity = 2 * (size_t)unacknowledged;
    struct crier_chunk *chunk = crier_chunk_new(pool, capacity > size ? capacity : size);
    if (chunk != NULL)
        link_tail(stream, chunk);
    return chunk != NULL;
}

static void append_shared(struct crier_stream *stream, struct crier_chunk *chunk)
{
    link_tail(stream, chunk);
    if (stream->cursor == NULL) {
        stream->cursor = chunk;
        stream->cursor_used = 0;
    }
    stream->end += chunk->size;
}

bool crier_stream_share(struct crier_stream *stream, struct crier_pool *pool,
                        struct crier_chunk *source)
{
    return crier_stream_share_after(stream, pool, (struct span){0}, source);
}

bool crier_stream_share_after(struct crier_stream *stream, struct crier_pool *pool,
                              struct span head, struct crier_chunk *source)
{
    struct crier_chunk *chunk = crier_chunk_share(pool, source);
    if (chunk == NULL || (head.size > 0 && !crier_stream_append(stream, pool, head))) {
        crier_chunk_release(pool, chunk);
        return false;
    }
    append_shared(stream, chunk);
    return true;
}

void crier_stream_truncate(struct crier_stream *stream, struct crier_pool *pool)
{
    struct crier_chunk *last = stream->cursor;
    if (last == NULL)
        return;
    stream->end = stream->written - stream->cursor_used + last->size;

    /* A chunk with bytes of its own may end in a frame's head, whose rest is a shared chunk. */
    if (last->capacity > 0 && last->next != NULL && last->next->capacity == 0) {
        last = last->next;
        stream->end += last->size;
    }
    release_chain(pool, last->next);
    last->next = NULL;
    stream->tail = last;
    stream->sent = stream->written;
}

size_t crier_stream_peek(struct span *out, size_t count, const struct crier_stream *stream)
{
    size_t filled = 0, used = stream->cursor_used;
    for (const struct crier_chunk *chunk = stream->cursor; chunk != NULL && filled < count;
         chunk = chunk->next) {
        struct span bytes = span_skip(crier_chunk_span(chunk), used);
        if (bytes.size > 0)
            out[filled++] = bytes;
        used = 0;
    }
    return filled;
}

/* Put the cursor `distance` bytes after the start of `chunk`. */
static void seek(struct crier_stream *stream, struct crier_chunk *chunk, size_t distance)
{
    while (chunk != NULL && distance >= chunk->size) {
        distance -= chunk->size;
        chunk = chunk->next;
    }
    stream->cursor = chunk;
    stream->cursor_used = (uint32_t)distance;
}

void crier_stream_advance(struct crier_stream *stream, size_t size)
{
    assert(size <= stream->end - stream->written);
    seek(stream, stream->cursor, stream->cursor_used + size);
    stream->written += size;
    if (stream->sent < stream->written)
        stream->sent = stream->written;
}

/* Release the chunks that end at or before `offset`. */
static void release_before(struct crier_stream *stream, struct crier_pool *pool, uint64_t offset)
{
    struct crier_chunk *chunk;
    while ((chunk = stream->head) != NULL && chunk != stream->cursor &&
           stream->base + chunk->size <= offset) {
        stream->base += chunk->size;
        stream->head = chunk->next;
        crier_chunk_release(pool, chunk);
    }
    if (stream->head == NULL)
        stream->tail = NULL;
}

void crier_stream_discard_written(struct crier_stream *stream, struct crier_pool *pool,
                                  size_t allowance)
{
    if (stream->written - stream->base > allowance)
        release_before(stream, pool, stream->written - allowance);
}

bool crier_stream_acknowledge(struct crier_stream *stream, struct crier_pool *pool, uint64_t offset)
{
    if (offset > stream->sent)
        return false;
    if (offset > stream->acknowledged) {
        stream->acknowledged = offset;
        release_before(stream, pool, offset);
    }
    return true;
}

enum crier_resume crier_stream_can_resume(const struct crier_stream *stream, uint64_t offset)
{
    if (offset < stream->acknowledged || offset > stream->sent)
        return CRIER_RESUME_IMPOSSIBLE;
    return offset < stream->base ? CRIER_RESUME_DISCARDED : CRIER_RESUME_OK;
}

void crier_stream_resume(struct crier_stream *stream, struct crier_pool *pool, uint64_t offset)
{
    assert(crier_stream_can_resume(stream, offset) == CRIER_RESUME_OK);
    seek(stream, stream->head, (size_t)(offset - stream->base));
    stream->written = offset;
    crier_stream_acknowledge(stream, pool, offset);
}

bool crier_stream_send_ack(struct crier_stream *stream, struct crier_pool *pool)
{
    uint8_t space[32]; /* This exceeds the longest ACK, so the buffer never grows. */
    struct crier_buffer frame = {.data = space, .capacity = sizeof(space)};
    crier_frame_begin(&frame, CRIER_OP_ACK, 0, 1);
    crier_pack_uint(&frame, stream->received);
    if (!crier_stream_append(stream, pool, crier_frame_end(&frame)))
        return false;
    stream->unreported = 0;
    stream->owes_ack = false;
    return true;
}
