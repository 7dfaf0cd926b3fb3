/*
 * ops.c - the table of operations, and what is checked for all of them.
 */
#include "broker/core/ops.h"

#include <inttypes.h>

static const struct op {
    const char *name;
    const char *fields; /* After the id, for a person. */
    uint32_t fewest, most;
    void (*run)(struct request *request);
} ops[] = {
    [CRIER_OP_HELLO] = {"HELLO", "a version and options", 1, UINT32_MAX, op_hello},
    [CRIER_OP_SUBSCRIBE] = {"SUBSCRIBE", "a pattern, and perhaps options", 1, 2, op_subscribe},
    [CRIER_OP_UNSUBSCRIBE] = {"UNSUBSCRIBE", "a pattern", 1, 1, op_unsubscribe},
    [CRIER_OP_DISPATCH] = {"DISPATCH", "a topic and args", 2, 2, op_dispatch},
    [CRIER_OP_CACHE] = {"CACHE", "a topic, args, and perhaps options", 2, 3, op_cache},
    [CRIER_OP_PULL] = {"PULL", "a topic, and perhaps options", 1, 2, op_pull},
    [CRIER_OP_INSPECT] = {"INSPECT", "what to list, and perhaps options", 1, 2, op_inspect},
    [CRIER_OP_PING] = {"PING", "nothing", 0, 0, op_ping},
    [CRIER_OP_ACK] = {"ACK", "an offset", 0, UINT32_MAX, op_ack},
    [CRIER_OP_BYE] = {"BYE", "nothing", 0, 0, op_bye},
};

size_t ops_run(struct broker *broker, struct session *session, const struct crier_frame *frame,
               struct span input)
{
    const struct op *op = &ops[frame->op < sizeof(ops) / sizeof(*ops) ? frame->op : 0];
    struct request request = {
        .ticket = {broker, session, frame->id},
        .name = op->name,
        .fields = frame->fields,
        .input = input,
        .size = frame->raw.size,
    };
    bool greeted = session->state == SESSION_LIVE;

    if (!greeted && frame->op != CRIER_OP_HELLO)
        session_fail(broker, session, 0, FAULT_BAD_FRAME, "the first frame must be HELLO");
    else if (op->run == NULL)
        refuse(request.ticket, FAULT_UNSUPPORTED, "there is no op %" PRIu64, frame->op);
    else if (frame->count < op->fewest || frame->count > op->most)
        refuse(request.ticket, FAULT_BAD_REQUEST, "after its id, %s takes %s", op->name,
               op->fields);
    else
        op->run(&request);

    /* HELLO is in no stream; and if it resumed another session, this one is freed. */
    if (greeted && request.size > 0)
        crier_stream_receive(&session->stream, request.size, frame->op == CRIER_OP_ACK);
    return request.size;
}
