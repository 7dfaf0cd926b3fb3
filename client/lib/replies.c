/*
 * replies.c - what to do with the broker's OK and ERROR.
 */
#include "client/lib/client.h"
#include "proto/pack.h"

static const struct refusal {
    const char *code;
    int error;
    bool closes; /* When it comes with id 0. */
} refusals[] = {
    {"bad_frame", CRIER_EPROTOCOL, true},       {"too_large", CRIER_ETOOLARGE, true},
    {"bad_topic", CRIER_ETOPIC, false},         {"not_found", CRIER_ENOTFOUND, false},
    {"denied", CRIER_EDENIED, false},           {"full", CRIER_EFULL, false},
    {"unavailable", CRIER_EUNAVAILABLE, false}, {"replaced", CRIER_EREPLACED, true},
    {"overloaded", CRIER_EFULL, true},          {"shutting_down", CRIER_ECONNECT, true},
};

static struct refusal refusal_of(struct span code)
{
    for (size_t i = 0; i < sizeof(refusals) / sizeof(*refusals); i++)
        if (span_is(code, refusals[i].code))
            return refusals[i];
    return (struct refusal){.error = CRIER_EREFUSED};
}

struct span crier_error_read(struct crier_fault *out, const struct crier_frame *frame)
{
    struct span fields = frame->fields, code = {0}, text = {0};
    if (crier_take_str(&code, &fields))
        crier_take_str(&text, &fields);
    out->error = refusal_of(code).error;
    crier_text_copy(out->text, sizeof(out->text),
                    text.size > 0 ? text : span_of(crier_strerror(out->error)));
    return code;
}

/* NULL, with `fault` set, if no such request was sent. */
static struct crier_request *answered_request(crier *client, const struct crier_frame *frame,
                                              struct crier_fault *fault)
{
    struct crier_request *request = crier_request_find(&client->requests, frame->id);
    if (request != NULL && request->in_session)
        return request;
    crier_fault_set(fault, CRIER_EPROTOCOL, "the broker answered a request that was never made");
    return NULL;
}

/* An answer to PING or BYE comes after all earlier requests: it is as good as an ACK. */
static void on_pong(crier *client, struct crier_request *request)
{
    uint32_t id = request->id;
    crier_stream_acknowledge(&client->session.stream, &client->pool, request->offset);
    if (request->op == CRIER_OP_BYE)
        client->phase = CRIER_ENDED;
    if (client->barrier.state == CRIER_BARRIER_ASKED && client->barrier.id == id)
        client->barrier.state = CRIER_BARRIER_PASSED;
    crier_request_release(&client->requests, request);
    if (client->pulse.ping_id == id)
        crier_pulse_answered(client);
}

static void on_pulled(crier *client, struct crier_request *request, struct span result)
{
    struct span args;
    crier_message message;
    if (crier_map_find(&args, result, "args") &&
        crier_message_init(&message, crier_request_subject(request), args, CRIER_FROM_PULL))
        crier_conclude(client, request, 0, &message);
    else
        crier_conclude(client, request, CRIER_ENOTFOUND, NULL);
}

static void on_middle_page(crier *client, struct crier_request *request, const crier_message *page,
                           struct span cursor)
{
    if (request->on_reply != NULL && !client->is_muted) {
        client->callbacks++;
        request->on_reply(client, CRIER_MORE, page, request->owner);
    }
    /* That callback may have taken its owner away. */
    int rc =
        request->on_reply != NULL ? crier_ask_next_page(client, request, cursor) : CRIER_ECLOSED;
    if (rc < 0)
        crier_conclude(client, request, rc, NULL);
    else
        crier_barrier_extend(client);
}

/* The broker's own figures are one bare map, which the program gets as a page of one row. */
static void on_figures(crier *client, struct crier_request *request, struct span figures)
{
    struct crier_buffer rows = {0};
    crier_message page;
    crier_pack_array(&rows, 1);
    crier_buffer_append(&rows, figures);
    if (!rows.failed && crier_message_init(&page, crier_request_subject(request),
                                           crier_buffer_span(&rows), CRIER_FROM_DISPATCH))
        crier_conclude(client, request, 0, &page);
    else
        crier_conclude(client, request, CRIER_ENOMEM, NULL);
    crier_buffer_free(&rows);
}

static void on_inspected(crier *client, struct crier_request *request, struct span result)
{
    struct span rows, cursor;
    crier_message page;
    if (!crier_map_find(&rows, result, "rows") ||
        !crier_message_init(&page, crier_request_subject(request), rows, CRIER_FROM_DISPATCH))
        on_figures(client, request, result);
    else if (crier_map_find(&cursor, result, "next") && !crier_take_nil(&cursor))
        on_middle_page(client, request, &page, cursor);
    else
        crier_conclude(client, request, 0, &page);
}

int crier_on_ok(crier *client, const struct crier_frame *frame, struct crier_fault *fault)
{
    struct span fields = frame->fields, result;
    struct crier_request *request = answered_request(client, frame, fault);
    if (request == NULL)
        return fault->error;
    if (!crier_take_value(&result, &fields))
        return crier_fault_set(fault, CRIER_EPROTOCOL, "the broker's OK has no result");

    if (request->op == CRIER_OP_PING || request->op == CRIER_OP_BYE)
        on_pong(client, request);
    else if (request->op == CRIER_OP_PULL)
        on_pulled(client, request, result);
    else if (request->op == CRIER_OP_INSPECT)
        on_inspected(client, request, result);
    else
        crier_request_release(&client->requests, request);
    return 0;
}

/* A replay that fails takes its SUBSCRIBE with it, but live messages are still wanted. */
static void on_subscribe_refused(crier *client, const struct crier_request *request, int error)
{
    struct crier_subscriptions *set = &client->subscriptions;
    struct crier_subscription *subscription =
        crier_patterns_find(&set->patterns, span_of(crier_request_subject(request)));
    if (subscription == NULL)
        return;
    subscription->refused = true;
    if (request->replay_for != 0 && (error == CRIER_ETOOLARGE || error == CRIER_EUNAVAILABLE)) {
        crier_subscription_changed(set, subscription, client->outbox.end);
        crier_barrier_extend(client);
    }
}

static const char *action_of(const struct crier_request *request)
{
    switch (request->op) {
    case CRIER_OP_SUBSCRIBE:
        return request->replay_for != 0 ? "subscribe to and replay" : "subscribe to";
    case CRIER_OP_CACHE:
        return "cache";
    case CRIER_OP_PULL:
        return "pull";
    default:
        return "inspect";
    }
}

static void on_refused(crier *client, struct crier_request *request, const struct crier_fault *why)
{
    const char *subject = crier_request_subject(request);
    crier_note_failure(client, why->error, crier_op_is_message(request->op));
    if (request->op == CRIER_OP_SUBSCRIBE)
        on_subscribe_refused(client, request, why->error);
    crier_reportf(client,
                  (crier_status){.kind = CRIER_ERROR,
                                 .error = why->error,
                                 .topic = request->op != CRIER_OP_INSPECT ? subject : NULL},
                  "cannot %s %s: %s", action_of(request), subject, why->text);
    crier_conclude(client, request, why->error, NULL);
}

/* Id 0 is that of a DISPATCH, an UNSUBSCRIBE or the connection itself. */
static int on_unasked_error(crier *client, struct span code, const struct crier_fault *why)
{
    if (refusal_of(code).closes)
        return why->error;
    if (why->error == CRIER_ENOTFOUND)
        return 0; /* We unsubscribed from a pattern that had been refused. */
    crier_note_failure(client, why->error, 1);
    crier_report(client,
                 (crier_status){.kind = CRIER_ERROR, .error = why->error, .text = why->text});
    return 0;
}

int crier_on_error(crier *client, const struct crier_frame *frame, struct crier_fault *fault)
{
    struct span code = crier_error_read(fault, frame);
    if (frame->id == 0)
        return on_unasked_error(client, code, fault);
    struct crier_request *request = answered_request(client, frame, fault);
    if (request == NULL)
        return fault->error;
    if (request->op == CRIER_OP_PING || request->op == CRIER_OP_BYE)
        return crier_fault_set(fault, CRIER_EPROTOCOL, "the broker refused a PING or BYE");
    on_refused(client, request, fault);
    return 0;
}
