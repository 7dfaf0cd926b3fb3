/*
 * calls.c - open calls, their deadlines and their outcomes.
 */
#include "client/lib/session/calls.h"

#include "client/lib/session/events.h"
#include "client/lib/session/outbox.h"
#include "client/lib/session/report.h"
#include "proto/pack.h"

#include <math.h>

static struct crier_request *call_at(struct crier_list *node)
{
    return CRIER_ITEM(node, struct crier_request, call.link);
}

/* Most calls have the same timeout, so the search from the back ends at once. */
static void add_open_call(struct crier_calls *calls, struct crier_request *request)
{
    struct crier_list *before = calls->open.previous;
    while (before != &calls->open && call_at(before)->call.deadline > request->call.deadline)
        before = before->previous;
    crier_list_push_front(before, &request->call.link);
    calls->count++;
}

/* The request loses both of its callbacks here, so nothing can give it a second outcome. */
static void end_call(struct crier_engine *engine, struct crier_request *request,
                     struct crier_outcome outcome)
{
    crier_reply_fn *on_answer = request->on_reply;
    void *owner = request->owner;
    crier_request_set_callback(&engine->requests, request, NULL, NULL);
    request->on_done = NULL;
    crier_list_remove(&request->call.link);
    engine->calls.count--;

    if (engine->is_closing && outcome.result == CRIER_EINDOUBT)
        outcome = crier_failure(CRIER_ECLOSED);
    if (on_answer != NULL)
        crier_call_reply(&engine->callbacks, on_answer, outcome, owner);
    else if (outcome.result < 0 && outcome.result != CRIER_ECLOSED)
        crier_report_failure(engine, "call", crier_request_subject(request), outcome);
}

int crier_call_begin(struct crier_engine *engine, struct crier_outgoing *message, double timeout,
                     bool retries, crier_reply_fn *on_answer, void *owner)
{
    if (engine->calls.count >= CRIER_MAX_OPEN_CALLS)
        return CRIER_EFULL;
    struct crier_buffer *options = &engine->scratch;
    crier_buffer_clear(options);
    crier_pack_map(options, 1 + (size_t)retries);
    if (retries)
        crier_pack_bool_pair(options, "retry", true);
    crier_pack_uint_pair(options, "timeout_ms", UINT32_MAX); /* crier_call_stamp() fills it in. */
    if (options->failed)
        return CRIER_ENOMEM;
    message->options = crier_buffer_span(options);

    struct crier_request *request;
    int rc = crier_outbox_add_message(&request, engine, message, CRIER_FEATURE_CALL, false);
    if (rc < 0)
        return rc;
    crier_request_make_quiet(&engine->requests, request, end_call, NULL);
    crier_request_set_callback(&engine->requests, request, on_answer, owner);
    request->call.deadline = engine->environment.now() + timeout;
    add_open_call(&engine->calls, request);
    return 0;
}

void crier_call_stamp(struct span frame, const struct crier_request *request, double now)
{
    double left = request->call.deadline - now;
    crier_own_frame_set_last(frame, left > 0 ? (uint32_t)crier_milliseconds(left) : 1);
}

double crier_calls_next_deadline(const struct crier_engine *engine)
{
    return engine->calls.count > 0 ? call_at(engine->calls.open.next)->call.deadline : INFINITY;
}

void crier_calls_expire(struct crier_engine *engine, double now, double deadline)
{
    while (crier_calls_next_deadline(engine) <= now) {
        struct crier_request *request = call_at(engine->calls.open.next);
        request->is_withdrawn = true;
        end_call(engine, request, crier_failure(CRIER_ETIMEDOUT));
        if (crier_must_pause(engine, deadline))
            return;
    }
}

void crier_calls_close(struct crier_engine *engine)
{
    while (engine->calls.count > 0)
        end_call(engine, call_at(engine->calls.open.next), crier_failure(CRIER_ECLOSED));
}
