/*
 * op_dispatch.c - DISPATCH: the broker's hot path.
 *
 * With id 0 a request is already the frame that receivers get, so its bytes are forwarded as they
 * came. Senders send in bursts, so the frames behind it that have the same head and topic go with
 * it as one run, for one lookup and one copy.
 */
#include "broker/core/broker.h"
#include "broker/core/deliver.h"
#include "broker/core/ops.h"
#include "proto/topic.h"

static bool is_array_tag(uint8_t tag)
{
    return (tag & 0xf0) == 0x90 || tag == 0xdc || tag == 0xdd;
}

/* The size of the frame at the front of `input` if it is `head` and then sound args; else 0. */
static inline size_t sibling_size(struct span input, struct span head, size_t max_frame)
{
    struct span body;
    if (crier_frame_split(&body, input, max_frame) != CRIER_FRAME_OK || body.size <= head.size ||
        memcmp(body.data, head.data, head.size) != 0)
        return 0;
    struct span args = span_skip(body, head.size);
    if (!is_array_tag(args.data[0]) ||
        crier_scan(args, 1, CRIER_REQUEST_DEPTH - 1) != CRIER_SCAN_OK)
        return 0;
    return (size_t)(span_end(body) - input.data);
}

static void extend(struct run *run, const struct request *request)
{
    struct broker *broker = request->ticket.broker;
    size_t max_frame = broker->limits.max_frame;
    struct span body = run->frames;
    crier_frame_split(&body, run->frames, max_frame);
    struct span head = span_between(body.data, span_end(run->name));

    size_t size = sibling_size(span_skip(request->input, run->frames.size), head, max_frame);
    size_t headroom = size > 0 ? deliver_headroom(broker, run) : 0;
    while (size > 0 && run->frames.size + size <= headroom) {
        run->frames.size += size;
        run->count++;
        size = sibling_size(span_skip(request->input, run->frames.size), head, max_frame);
    }
}

void op_dispatch(struct request *request)
{
    struct ticket ticket = request->ticket;
    struct topics *topics = &ticket.broker->router.topics;
    struct span name, args;
    if (!take_text(&name, request, "topic"))
        return;

    /* A topic with a record was checked when that was made: only its "$" can still be wrong. */
    struct topic *topic = topics_find(topics, name);
    if ((topic == NULL || crier_topic_is_reserved(name)) && !check_topic(request, name))
        return;
    args = request->fields;
    if ((!is_array_tag(args.data[0]) && !take_args(&args, request)) ||
        !check_may_write(request, name))
        return;

    if (ticket.id != 0) {
        reply_count(ticket, dispatch_one(ticket, name, args));
        return;
    }
    struct run run = {
        .name = name,
        .topic = topic != NULL ? topic : topics_open(topics, name),
        .frames = {request->input.data, request->size},
        .count = 1,
        .sender = ticket.session,
        .echo = ticket.session->echo,
    };
    extend(&run, request);
    request->size = run.frames.size;
    dispatch(ticket, &run);
}
