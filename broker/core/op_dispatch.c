/*
 * op_dispatch.c - DISPATCH.
 *
 * With id 0 a request is already the frame that receivers get, so its bytes are forwarded as they
 * came, and with them those of the DISPATCHes behind it.
 */
#include "broker/core/broker.h"
#include "broker/core/burst.h"
#include "broker/core/ops.h"
#include "proto/topic.h"

void op_dispatch(struct request *request)
{
    struct ticket ticket = request->ticket;
    struct span name;
    if (!take_text(&name, request, "topic"))
        return;

    /* A topic with a record was checked when that was made: only its "$" can still be wrong. */
    struct topic *topic = topics_find(&ticket.broker->router.topics, name);
    if ((topic == NULL || crier_topic_is_reserved(name)) && !check_topic(request, name))
        return;
    struct span args = request->fields; /* The last field, and scanned with the frame. */
    if ((!is_array_tag(args.data[0]) && !take_args(&args, request)) ||
        !check_may_write(request, name))
        return;

    if (ticket.id != 0) {
        reply_count(ticket, dispatch_one(ticket, name, args));
        return;
    }
    struct run run =
        run_of_frame(ticket, name, topic, (struct span){request->input.data, request->size});
    burst_extend(ticket.broker, &run, request->input);
    dispatch(ticket, &run);
    request->size =
        run.frames.size + burst_dispatch(ticket, span_skip(request->input, run.frames.size));
}
