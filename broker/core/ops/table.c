/*
 * table.c - the table of operations, and what is checked for all of them.
 */
#include "broker/core/ops/table.h"

#include "broker/core/ops/barriers.h"
#include "broker/core/ops/call.h"
#include "broker/core/ops/dispatch.h"
#include "broker/core/ops/hello.h"
#include "broker/core/ops/inspect.h"
#include "broker/core/ops/kick.h"
#include "broker/core/ops/pace.h"
#include "broker/core/ops/rights.h"
#include "broker/core/ops/store.h"
#include "broker/core/ops/subscribe.h"
#include "broker/core/ops/watch.h"
#include "broker/core/ops/will.h"
#include "broker/core/session/lifecycle.h"
#include "broker/core/session/outbox.h"

#include <inttypes.h>

enum {
    ANY = UINT16_MAX,
    BYTES_SCANNED_PER_WORK = 32
};

static const struct op {
    const char *name;
    void (*run)(struct request *request);
    uint32_t fewest, most; /* It has this many fields after its id. */
    const char *fields;    /* This names those fields for a person. */
    bool catches_up;       /* Its reply comes after every message that is due to the client. */
} ops[] = {
    [CRIER_OP_HELLO] = {"HELLO", ops_hello, 1, ANY, "a version and options"},
    [CRIER_OP_SUBSCRIBE] = {"SUBSCRIBE", ops_subscribe, 1, 2, "a pattern, and perhaps options"},
    [CRIER_OP_UNSUBSCRIBE] = {"UNSUBSCRIBE", ops_unsubscribe, 1, 1, "a pattern", true},
    [CRIER_OP_DISPATCH] = {"DISPATCH", ops_dispatch, 2, 2, "a topic and args"},
    [CRIER_OP_CACHE] = {"CACHE", ops_cache, 2, 3, "a topic, args, and perhaps options"},
    [CRIER_OP_PULL] = {"PULL", ops_pull, 1, 2, "a topic, and perhaps options"},
    [CRIER_OP_INSPECT] = {"INSPECT", ops_inspect, 1, 2, "what to list, and perhaps options"},
    [CRIER_OP_PING] = {"PING", ops_ping, 0, 0, "nothing", true},
    [CRIER_OP_ACK] = {"ACK", ops_ack, 0, ANY, "an offset"},
    [CRIER_OP_BYE] = {"BYE", ops_bye, 0, 0, "nothing", true},
    [CRIER_OP_CALL] = {"CALL", ops_call, 2, 3, "a topic, args, and perhaps options"},
    [CRIER_OP_ANSWER] = {"ANSWER", ops_answer, 2, 3, "a call's number, and args or nil and a text"},
    [CRIER_OP_SERVE] = {"SERVE", ops_serve, 1, 2, "a pattern, and perhaps options"},
    [CRIER_OP_UNSERVE] = {"UNSERVE", ops_unserve, 1, 1, "a pattern"},
    [CRIER_OP_WATCH] = {"WATCH", ops_watch, 1, 1, "a pattern"},
    [CRIER_OP_UNWATCH] = {"UNWATCH", ops_unwatch, 1, 1, "a watch's id", true},
    [CRIER_OP_WILL] = {"WILL", ops_will, 1, 1, "a will, or nil"},
    [CRIER_OP_AUTH] = {"AUTH", ops_auth, 1, 1, "a token", true},
    [CRIER_OP_KICK] = {"KICK", ops_kick, 1, 2, "a user, and perhaps options"},
    [CRIER_OP_PACE] = {"PACE", ops_pace, 2, 2, "first_us and period_us"},
};

size_t ops_run(struct broker *broker, struct session *session, const struct crier_frame *frame,
               const uint8_t *input_end)
{
    const struct op *op = &ops[frame->op < sizeof(ops) / sizeof(*ops) ? frame->op : 0];
    struct request request = {
        .broker = broker,
        .handle = {session, frame->id},
        .name = op->name,
        .frames = frame->raw,
        .fields = frame->fields,
        .input_end = input_end,
        .frame_count = 1,
        .allowance = session->has_rate ? session_check_rate(session)
                                       : (struct allowance){SIZE_MAX, SIZE_MAX},
    };
    if (request.allowance.frames == 0)
        return 0;
    bool is_live = session->state == SESSION_LIVE;

    if (!is_live && frame->op != CRIER_OP_HELLO)
        session_fail(session, 0, CRIER_CODE_BAD_FRAME, "the first frame must be HELLO");
    else if (op->run == NULL)
        broker_refuse(request.handle, CRIER_CODE_UNSUPPORTED, "there is no op %" PRIu64, frame->op);
    else if (frame->count < op->fewest || (frame->count > op->most && op->most != ANY))
        broker_refuse(request.handle, CRIER_CODE_BAD_REQUEST, "after its id, %s takes %s", op->name,
                      op->fields);
    else if (op->catches_up && !session_catch_up(session))
        return 0;
    else
        op->run(&request);

    session_spend_work(&broker->all, 2 + request.frames.size / BYTES_SCANNED_PER_WORK);
    if (request.is_postponed)
        return 0;
    /* HELLO is in no stream; and if it resumed another session, this one has been freed. */
    if (is_live && session->has_rate)
        session_count_against_rate(session, request.frame_count, request.frames.size);
    if (is_live)
        crier_stream_receive(&session->stream, request.frames.size, frame->op == CRIER_OP_ACK);
    return request.frames.size;
}
