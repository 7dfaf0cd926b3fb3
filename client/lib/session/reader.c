/*
 * reader.c - reading frames and acting on them.
 */
#include "client/lib/session/reader.h"

#include "client/lib/session/heartbeat.h"
#include "client/lib/session/hello.h"
#include "client/lib/session/outbox.h"
#include "client/lib/session/owned.h"
#include "client/lib/session/pacing.h"
#include "client/lib/session/replies.h"
#include "client/lib/session/report.h"
#include "client/lib/session/watches.h"
#include "client/lib/session/worker.h"

#include <inttypes.h>

enum {
    READ_SIZE = 64 << 10
};

static int protocol_error(struct crier_fault *fault, const char *problem)
{
    return crier_fault_set(fault, CRIER_EPROTOCOL, "%s (%s)", crier_strerror(CRIER_EPROTOCOL),
                           problem);
}

/* ---- Acting on a frame ---- */

static int on_message(struct crier_engine *engine, const struct crier_frame *frame,
                      struct crier_fault *fault)
{
    crier_origin origin = frame->op == CRIER_OP_DISPATCH ? CRIER_FROM_DISPATCH
                          : frame->id == 0               ? CRIER_FROM_PULL
                                                         : CRIER_FROM_REPLAY;
    crier_handle replay_for = 0;
    if (origin == CRIER_FROM_REPLAY) {
        const struct crier_request *request = crier_request_find(&engine->requests, frame->id);
        if (request != NULL && request->op == CRIER_OP_SUBSCRIBE)
            replay_for = request->replay_for;
    }
    if (!crier_deliver(&engine->delivery, frame, origin, replay_for))
        return protocol_error(fault, "a message lacks its topic or args");
    return 0;
}

static int on_ack(struct crier_engine *engine, const struct crier_frame *frame,
                  struct crier_fault *fault)
{
    struct span fields = frame->fields;
    uint64_t offset;
    if (!crier_take_uint(&offset, &fields) ||
        !crier_stream_acknowledge(&engine->session.stream, &engine->pool, offset))
        return protocol_error(fault, "it acknowledged what was never sent");
    return 0;
}

static void on_gap(struct crier_engine *engine, const struct crier_frame *frame)
{
    struct span fields = frame->fields;
    uint64_t dropped;
    bool is_counted = crier_take_uint(&dropped, &fields) && dropped <= INT64_MAX;
    if (!is_counted)
        crier_owned_renew(engine);
    crier_watches_renew(engine, false);
    if (is_counted) {
        crier_report(engine, (crier_status){.kind = CRIER_GAP, .count = (int64_t)dropped},
                     "the broker dropped %" PRIu64 " message%s: this client fell behind", dropped,
                     dropped == 1 ? "" : "s");
        return;
    }
    /* The back plane was down. Only a replay can show what other brokers cached meanwhile. */
    crier_handlers_begin_renewal(&engine->handlers);
    crier_barrier_extend(engine);
    crier_report(engine, (crier_status){.kind = CRIER_GAP, .count = -1},
                 "messages from other brokers may be missing");
}

static int on_call(struct crier_engine *engine, const struct crier_frame *frame,
                   struct crier_fault *fault)
{
    int rc = crier_worker_on_call(engine, frame);
    if (rc == CRIER_EPROTOCOL)
        return protocol_error(fault, "a call lacks its topic or args");
    if (rc < 0)
        crier_report_failure(engine, "take a call", "", crier_failure(rc));
    return 0;
}

/* Returns whether a pacing broker holds this kind of frame back until the next paced write. */
static bool may_wait(const struct crier_frame *frame)
{
    return frame->op == CRIER_OP_DISPATCH || frame->op == CRIER_OP_WATCH ||
           (frame->op == CRIER_OP_CACHE && frame->id == 0);
}

static int handle_frame(struct crier_engine *engine, const struct crier_frame *frame,
                        struct crier_fault *fault)
{
    if (engine->phase == CRIER_PHASE_HELLO)
        return crier_hello_on_answer(engine, frame, fault);

    crier_stream_receive(&engine->session.stream, frame->raw.size, frame->op == CRIER_OP_ACK);
    if (frame->op != CRIER_OP_ACK) /* A broker may add an ACK to a paced write. */
        crier_pacing_on_frame(&engine->pacing, frame->raw.size, may_wait(frame));
    switch (frame->op) {
    case CRIER_OP_DISPATCH:
    case CRIER_OP_CACHE:
        return on_message(engine, frame, fault);
    case CRIER_OP_CALL:
        return on_call(engine, frame, fault);
    case CRIER_OP_WATCH:
        return crier_watch_on_change(engine, frame)
                   ? 0
                   : protocol_error(fault, "a change lacks its topic or args");
    case CRIER_OP_ACK:
        return on_ack(engine, frame, fault);
    case CRIER_OP_OK:
        return crier_on_ok(engine, frame, fault);
    case CRIER_OP_ERROR:
        return crier_on_error(engine, frame, fault);
    case CRIER_OP_GAP:
        on_gap(engine, frame);
        return 0;
    case CRIER_OP_HELD:
        crier_heartbeat_stall(engine, "the broker is holding this client's requests back");
        return 0;
    default:
        return 0; /* A later broker may send ops that we do not know. */
    }
}

/* ---- Finding frames ---- */

/* Any text passes for a short length, so we know another kind of server by its second byte. */
static int check_first_bytes(struct span bytes, struct crier_fault *fault)
{
    enum {
        TLS_ALERT = 0x15,
        TLS_MAJOR_VERSION = 3,
        FIRST_NOT_ASCII = 0x80
    };
    if (bytes.size < 2 || bytes.data[0] >= FIRST_NOT_ASCII || bytes.data[1] >= FIRST_NOT_ASCII)
        return 0;
    if (bytes.data[0] == TLS_ALERT && bytes.data[1] == TLS_MAJOR_VERSION)
        return crier_fault_set(fault, CRIER_ETLS, "this port speaks TLS: use tls://");
    return protocol_error(fault, "another kind of server is on this port");
}

/* Returns 1 if bytes came, 0 if none did, or a negative code. */
static int fill_inbox(struct crier_engine *engine, struct crier_fault *fault)
{
    struct crier_transport *transport = engine->environment.transport;
    struct crier_buffer *bytes = &engine->inbox.bytes;
    if (engine->inbox.used > 0)
        crier_buffer_consume(bytes, engine->inbox.used);
    engine->inbox.used = 0;
    if (bytes->capacity - bytes->size < READ_SIZE && crier_buffer_reserve(bytes, READ_SIZE) == NULL)
        return crier_fault_set_no_memory(fault);

    int size = transport->ops->read(transport, bytes->data + bytes->size, READ_SIZE, fault);
    if (size < 0 && engine->phase == CRIER_PHASE_HELLO && !transport->is_encrypted)
        return crier_fault_set(fault, size,
                               "it hung up without an answer; if it speaks TLS, use tls://");
    if (size <= 0)
        return size;
    bytes->size += (size_t)size;
    return 1;
}

/* Returns 1 if a frame was acted on, 0 if no whole frame is there, or a negative code. */
static int handle_next_frame(struct crier_engine *engine, struct crier_fault *fault)
{
    struct span unread = span_skip(crier_buffer_span(&engine->inbox.bytes), engine->inbox.used);
    if (unread.size == 0)
        return 0;
    bool is_first = engine->phase == CRIER_PHASE_HELLO;
    if (is_first && check_first_bytes(unread, fault) < 0)
        return fault->error;
    size_t limit = is_first ? CRIER_MAX_HELLO : engine->session.max_frame + CRIER_FRAME_SLACK;
    struct crier_frame frame;
    enum crier_frame_status status = crier_frame_read(&frame, unread, limit, CRIER_REPLY_DEPTH);
    if (status == CRIER_FRAME_PARTIAL)
        return 0;
    if (status != CRIER_FRAME_OK)
        return protocol_error(fault, crier_frame_problem(status));
    engine->inbox.used += frame.raw.size;
    int rc = handle_frame(engine, &frame, fault);
    return rc < 0 ? rc : 1;
}

int crier_read_frames(struct crier_engine *engine, crier_clock *clock, double deadline,
                      struct crier_fault *fault)
{
    bool may_have_more = true;
    while (engine->phase == CRIER_PHASE_ONLINE || engine->phase == CRIER_PHASE_HELLO) {
        int rc = handle_next_frame(engine, fault);
        if (rc == 0 && may_have_more) {
            rc = fill_inbox(engine, fault);
            may_have_more = engine->environment.transport->has_more;
        }
        if (rc <= 0)
            return rc;
        engine->heartbeat.silence = 0;
        if (engine->events.is_full || clock() >= deadline)
            return 1;
    }
    return 0;
}

/* What these handlers send waits for the next poll, so that two cannot keep one going for ever. */
void crier_read_local(struct crier_engine *engine)
{
    struct crier_queue *local = &engine->local;
    for (uint64_t end = local->end; local->taken < end && !engine->events.is_full;) {
        struct crier_frame frame;
        crier_frame_read(&frame, crier_queue_front(local, &engine->pool), SIZE_MAX,
                         CRIER_REQUEST_DEPTH);
        crier_deliver(&engine->delivery, &frame, CRIER_FROM_SELF, 0);
        crier_queue_take(local, &engine->pool, frame.raw.size);
    }
}
