/*
 * stream.h - one end of a session's two streams, for the broker and the client alike.
 *
 * Bytes stay here after they are written, until the peer acknowledges them: a resume sends them
 * again. Offsets count from the start of the session, and are always in this order:
 *
 *     base <= written <= sent <= end
 *
 * A zeroed stream is empty, and owns memory only while it holds bytes.
 */
#ifndef CRIER_PROTO_STREAM_H
#define CRIER_PROTO_STREAM_H

#include "proto/chunk.h"

enum {
    CRIER_ACK_BYTES = 64 << 10,
    CRIER_PASSING_ACK_BYTES = 512,
    CRIER_ACK_WITHIN_MS = 1000
};

struct crier_stream {
    struct crier_chunk *head, *tail;
    struct crier_chunk *cursor; /* This holds the byte at `written`, or is NULL for none. */
    uint64_t base;              /* This is the offset of `head`. */
    uint64_t acknowledged;      /* The peer has said that it has the bytes up to here. */
    uint64_t written;           /* The current connection has taken the bytes up to here. */
    uint64_t sent;              /* Some connection has taken the bytes up to here. */
    uint64_t end;
    uint64_t received;        /* This many bytes of the peer's stream have arrived. */
    uint32_t cursor_used;     /* This many bytes of `cursor` are written. */
    uint32_t unreported : 31; /* This counts bytes since our last ACK, up to CRIER_ACK_BYTES. */
    uint32_t owes_ack : 1;    /* Those bytes include something other than an ACK. */
};

/* Drop all that the stream holds, and begin again at offset 0. */
void crier_stream_reset(struct crier_stream *stream, struct crier_pool *pool);

/* ---- Queueing. Each call adds whole frames, or fails for lack of memory and adds nothing. ---- */

/* Make a new tail with space for `size` bytes. Only crier_stream_reserve() calls this. */
bool crier_stream_grow(struct crier_stream *stream, struct crier_pool *pool, size_t size);

/* Returns space in which to build up to `size` bytes, or NULL. Commit before any other call. */
static inline uint8_t *crier_stream_reserve(struct crier_stream *stream, struct crier_pool *pool,
                                            size_t size)
{
    bool fits = stream->tail != NULL && stream->tail->size + size <= stream->tail->capacity;
    if (!fits && !crier_stream_grow(stream, pool, size))
        return NULL;
    return stream->tail->bytes + stream->tail->size;
}

static inline void crier_stream_commit(struct crier_stream *stream, size_t size)
{
    if (stream->cursor == NULL) {
        stream->cursor = stream->tail;
        stream->cursor_used = stream->tail->size;
    }
    stream->tail->size += (uint32_t)size;
    stream->end += size;
}

static inline bool crier_stream_append(struct crier_stream *stream, struct crier_pool *pool,
                                       struct span frames)
{
    uint8_t *space = crier_stream_reserve(stream, pool, frames.size);
    if (space != NULL)
        crier_stream_commit(stream, span_copy(space, frames).size);
    return space != NULL;
}

/* Add the frames of `source` without copying them. The caller keeps its own reference. */
bool crier_stream_share(struct crier_stream *stream, struct crier_pool *pool,
                        struct crier_chunk *source);

/* Add one frame, which is a copy of `head` followed by the bytes of `source`. */
bool crier_stream_share_after(struct crier_stream *stream, struct crier_pool *pool,
                              struct span head, struct crier_chunk *source);

/* Drop what was never sent. A chunk that is partly sent stays, so that no frame is cut in half. */
void crier_stream_truncate(struct crier_stream *stream, struct crier_pool *pool);

/* ---- Writing ---- */

/* Returns the number of bytes that have never been written to any connection. */
static inline size_t crier_stream_backlog(const struct crier_stream *stream)
{
    return (size_t)(stream->end - stream->sent);
}

/* Returns the number of bytes that the stream holds. */
static inline size_t crier_stream_size(const struct crier_stream *stream)
{
    return (size_t)(stream->end - stream->base);
}

static inline bool crier_stream_has_output(const struct crier_stream *stream)
{
    return stream->written < stream->end;
}

/* Point up to `count` spans at what is to be written next. Returns how many were filled. */
size_t crier_stream_peek(struct span *out, size_t count, const struct crier_stream *stream);

/* Record that the connection took `size` of those bytes. */
void crier_stream_advance(struct crier_stream *stream, size_t size);

/* Let the oldest written bytes go, keeping at least `allowance`. 0 suits a plain session. */
void crier_stream_discard_written(struct crier_stream *stream, struct crier_pool *pool,
                                  size_t allowance);

/* ---- Acknowledging and resuming ---- */

/* Record that the peer has all bytes before `offset`. Fails if that is more than was sent. */
bool crier_stream_acknowledge(struct crier_stream *stream, struct crier_pool *pool,
                              uint64_t offset);

enum crier_resume {
    CRIER_RESUME_OK,
    CRIER_RESUME_IMPOSSIBLE, /* The offset is below the last ACK, or beyond what was sent. */
    CRIER_RESUME_DISCARDED,  /* The bytes from that offset are no longer held. */
};

/* Returns whether the stream can go on from `offset`, up to which the peer has received it. */
enum crier_resume crier_stream_can_resume(const struct crier_stream *stream, uint64_t offset);

/* Go on from that offset, on a new connection. */
void crier_stream_resume(struct crier_stream *stream, struct crier_pool *pool, uint64_t offset);

/* Count whole frames of the peer's, once they are acted on. */
static inline void crier_stream_receive(struct crier_stream *stream, size_t size, bool is_ack)
{
    size_t unreported = stream->unreported + size;
    stream->received += size;
    stream->unreported = (unreported < CRIER_ACK_BYTES ? unreported : CRIER_ACK_BYTES) & INT32_MAX;
    if (!is_ack)
        stream->owes_ack = true;
}

/* An ACK is due at once if this is true, and within CRIER_ACK_WITHIN_MS of `owes_ack`. */
static inline bool crier_stream_ack_is_urgent(const struct crier_stream *stream)
{
    return stream->unreported >= CRIER_ACK_BYTES;
}

/*
 * Returns whether an ACK should join a write that is made anyway. The peer then holds a frame's
 * worth of bytes for us and not a second's, and a broker's streams stay in the processor's cache.
 */
static inline bool crier_stream_ack_is_useful(const struct crier_stream *stream)
{
    return stream->unreported >= CRIER_PASSING_ACK_BYTES;
}

/* Queue an ACK of all that was received. */
bool crier_stream_send_ack(struct crier_stream *stream, struct crier_pool *pool);

#endif
