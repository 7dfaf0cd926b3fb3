/*
 * encode.h - the program's messages as frames, written straight into a queue.
 *
 * A frame's length comes before its values, so we first find an upper bound on their size. The
 * length is then encoded as wide as that bound needs, which the protocol allows.
 */
#ifndef CRIER_SESSION_ENCODE_H
#define CRIER_SESSION_ENCODE_H

#include "proto/buffer.h"
#include "proto/frame.h"
#include "proto/stream.h"

#include <crier/crier.h>

enum {
    CRIER_ARGS_DEPTH = CRIER_REQUEST_DEPTH - 1 /* The args lie in a frame. */
};

struct crier_args {
    const crier_value *values;
    size_t count;
    size_t min_size, max_size; /* The lower and upper bound on the encoded size. */
};

/* Check values whose array may nest `depth` deep. Returns 0, CRIER_EINVAL or CRIER_ETOOLARGE. */
int crier_args_check(struct crier_args *out, const crier_value *values, size_t count,
                     unsigned depth);

/* Write the array to `out`, which has space for `max_size` bytes. Returns its end. */
uint8_t *crier_args_pack(uint8_t *out, const struct crier_args *args);
void crier_args_append(struct crier_buffer *out, const struct crier_args *args);

struct crier_store_options {
    uint64_t if_version; /* This is CRIER_ANY_VERSION if there is no condition. */
    double ttl;
    unsigned history;   /* This is 0 if the option is left out. */
    unsigned flags;     /* These are CRIER_ANNOUNCE, CRIER_OWNED and CRIER_META. */
    bool is_for_update; /* The update takes the outcome, so no owned entry can follow it. */
    bool has_reply;     /* The program awaits the outcome. */
};

/* Append the options of a CACHE as a map. */
void crier_store_options_append(struct crier_buffer *out,
                                const struct crier_store_options *options);

/* A DISPATCH, CACHE, CALL or ANSWER that is about to be encoded. */
struct crier_outgoing {
    enum crier_op op;
    uint32_t id;
    uint32_t call; /* An ANSWER has this in place of a topic. */
    struct span topic;
    struct crier_args args;
    struct span options; /* A packed map, or empty. */
};

static inline size_t crier_outgoing_max_size(const struct crier_outgoing *message)
{
    enum {
        FRAMING = 5 + 1 + 1 + 5 + 5 /* The length, and the heads of array, op, id and topic. */
    };
    return FRAMING + message->topic.size + message->args.max_size + message->options.size;
}

/* Write the frame to `out`. Returns its size, or 0 if its array is longer than `max_frame`. */
size_t crier_outgoing_pack(uint8_t *out, const struct crier_outgoing *message, size_t max_frame);

/* A frame that this library encoded, and that therefore needs no checking. */
struct crier_own_frame {
    struct span raw;
    enum crier_op op;
    struct span rest; /* The id and the fields. */
};

/* Take the frame at the front of *in. Returns false if there is none within `max_frame`. */
static inline bool crier_own_frame_take(struct crier_own_frame *out, struct span *in,
                                        size_t max_frame)
{
    struct span body;
    if (crier_frame_split(&body, *in, max_frame) != CRIER_FRAME_OK)
        return false;
    /* We always encode the head of the array and the op in one byte each. */
    *out = (struct crier_own_frame){span_between(in->data, span_end(body)), body.data[1],
                                    span_skip(body, 2)};
    *in = span_skip(*in, out->raw.size);
    return true;
}

/* Returns the frame's id, and leaves only the fields in `rest`. */
static inline uint32_t crier_own_frame_take_id(struct crier_own_frame *frame)
{
    uint64_t id = 0;
    crier_take_uint(&id, &frame->rest);
    return (uint32_t)id;
}

/* Replace the number at the end of one of our frames, which was packed there as UINT32_MAX. */
void crier_own_frame_set_last(struct span frame, uint32_t number);

/* A place among the frames of the session's stream. */
struct crier_stream_walk {
    const struct crier_chunk *next_chunk;
    struct span rest; /* The frames that remain in the current chunk. */
    uint64_t offset;  /* Where the last frame ended. */
};

static inline struct crier_stream_walk crier_stream_walk_begin(const struct crier_stream *stream)
{
    return (struct crier_stream_walk){.next_chunk = stream->head, .offset = stream->base};
}

/* Take the next frame. Returns false at the end of the stream. */
bool crier_stream_walk_next(struct crier_own_frame *out, struct crier_stream_walk *walk);

/* The protocol counts in milliseconds, where 0 often means never. So no time rounds down to 0. */
static inline uint64_t crier_milliseconds(double seconds)
{
    uint64_t rounded = (uint64_t)(seconds * 1000 + 0.5);
    return rounded == 0 && seconds > 0 ? 1 : rounded;
}

#endif
