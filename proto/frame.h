/*
 * frame.h - finding and checking frames in a byte stream. See crier-protocol(7).
 */
#ifndef CRIER_PROTO_FRAME_H
#define CRIER_PROTO_FRAME_H

#include "proto/scan.h"

enum {
    CRIER_PROTOCOL_VERSION = 1,
    CRIER_DEFAULT_MAX_FRAME = 1 << 20,
    CRIER_MAX_HELLO = 64 << 10,
    CRIER_FRAME_SLACK = 1 << 10, /* The broker's frames may exceed max_frame by this much. */
    CRIER_REQUEST_DEPTH = 28,    /* A client's frame may nest this deep, itself included. */
    CRIER_REPLY_DEPTH = 32,
    CRIER_SESSION_ID_SIZE = 16,
    CRIER_MAX_GATHER_MS = 100,
    CRIER_MIN_PERIOD_US = 1000,
    CRIER_MAX_PACE_US = 100000, /* This bounds both the first moment and the period. */
    CRIER_MAX_HISTORY = 1000,
    CRIER_MAX_CONCURRENCY = 1000,
    CRIER_MAX_CALL_TIMEOUT_MS = 300000,
    CRIER_MAX_FAILURE_TEXT = 512,
};

enum crier_op {
    CRIER_OP_HELLO = 1,
    CRIER_OP_SUBSCRIBE,
    CRIER_OP_UNSUBSCRIBE,
    CRIER_OP_DISPATCH,
    CRIER_OP_CACHE,
    CRIER_OP_PULL,
    CRIER_OP_INSPECT,
    CRIER_OP_PING,
    CRIER_OP_ACK,
    CRIER_OP_BYE,
    CRIER_OP_CALL,
    CRIER_OP_ANSWER,
    CRIER_OP_SERVE,
    CRIER_OP_UNSERVE,
    CRIER_OP_WATCH,
    CRIER_OP_UNWATCH,
    CRIER_OP_WILL,
    CRIER_OP_AUTH,
    CRIER_OP_KICK,
    CRIER_OP_PACE,
    CRIER_OP_OK = 64,
    CRIER_OP_ERROR,
    CRIER_OP_GAP,
    CRIER_OP_HELD,
};

struct crier_frame {
    struct span raw; /* This is the whole frame, with its length. */
    uint64_t op;
    uint32_t id;
    uint32_t count;     /* This many fields follow the id. */
    struct span fields; /* These are their bytes. */
};

enum crier_frame_status {
    CRIER_FRAME_OK,
    CRIER_FRAME_PARTIAL, /* Nothing is wrong so far: read more. */
    CRIER_FRAME_BAD_LENGTH,
    CRIER_FRAME_BAD_ARRAY,
    CRIER_FRAME_BAD_HEAD,
    CRIER_FRAME_TOO_LONG,
    CRIER_FRAME_TOO_DEEP,
};

/* Find the array of the frame at the front of `in`, from its length alone. */
static inline enum crier_frame_status crier_frame_split(struct span *body, struct span in,
                                                        size_t max_size)
{
    uint64_t length;
    if (in.size == 0)
        return CRIER_FRAME_PARTIAL;
    if (in.data[0] < 0x80) {
        length = in.data[0];
        in = span_skip(in, 1);
    } else if (in.data[0] < 0xcc || in.data[0] > 0xd3) {
        return CRIER_FRAME_BAD_LENGTH;
    } else if (in.size <= 1U << (in.data[0] & 3)) {
        return CRIER_FRAME_PARTIAL;
    } else {
        struct span rest = in; /* With a copy, the common case stays in registers. */
        uint64_t declared;
        if (!crier_take_uint(&declared, &rest))
            return CRIER_FRAME_BAD_LENGTH;
        length = declared;
        in = rest;
    }
    if (length > max_size)
        return CRIER_FRAME_TOO_LONG;
    if (length > in.size)
        return CRIER_FRAME_PARTIAL;
    *body = (struct span){in.data, (size_t)length};
    return CRIER_FRAME_OK;
}

/* Find the frame at the front of `in`, and check every byte of it. */
enum crier_frame_status crier_frame_read(struct crier_frame *out, struct span in, size_t max_size,
                                         unsigned max_depth);

/* Returns a sentence that says what is wrong. */
const char *crier_frame_problem(enum crier_frame_status status);

#endif
