/*
 * replies.c - acting on the broker's OK and ERROR.
 */
#include "client/lib/session/replies.h"

#include "client/lib/handlers/message.h"
#include "client/lib/session/entries.h"
#include "client/lib/session/errors.h"
#include "client/lib/session/heartbeat.h"
#include "client/lib/session/inspect.h"
#include "client/lib/session/outbox.h"
#include "client/lib/session/report.h"
#include "client/lib/session/settings.h"
#include "client/lib/session/watches.h"
#include "proto/text.h"

/* Returns NULL, with the fault set, if no such request was sent. */
static struct crier_request *find_answered_request(struct crier_engine *engine,
                                                   const struct crier_frame *frame,
                                                   struct crier_fault *fault)
{
    struct crier_request *request = crier_request_find(&engine->requests, frame->id);
    if (request != NULL && request->state == CRIER_REQUEST_IN_SESSION)
        return request;
    crier_fault_set(fault, CRIER_EPROTOCOL, "the broker answered a request that was never made");
    return NULL;
}

/* ---- OK ---- */

/* The answer to a PING or BYE comes after all earlier requests, so it is as good as an ACK. */
static void on_ping_answered(struct crier_engine *engine, struct crier_request *request)
{
    uint32_t id = request->id;
    crier_stream_acknowledge(&engine->session.stream, &engine->pool, request->offset);
    if (request->op == CRIER_OP_BYE)
        engine->phase = CRIER_PHASE_ENDED;
    if (engine->barrier.state == CRIER_BARRIER_SENT && engine->barrier.id == id)
        engine->barrier.state = CRIER_BARRIER_PASSED;
    crier_message empty;
    crier_message_init_empty(&empty, "", CRIER_FROM_REPLY);
    crier_complete_request(engine, request, crier_success(&empty));
    if (engine->heartbeat.ping_id == id)
        crier_heartbeat_on_answer(engine);
}

/* The answer to a CALL is an array of args. Any other result becomes the only arg. */
static void complete_with_result(struct crier_engine *engine, struct crier_request *request,
                                 struct span result)
{
    enum {
        ARRAY_OF_ONE = 0x91,
        LONGEST_NUMBER = 9
    };
    uint8_t array[1 + LONGEST_NUMBER] = {ARRAY_OF_ONE};
    if (request->op != CRIER_OP_CALL && result.size <= LONGEST_NUMBER)
        result = (struct span){array, 1 + span_copy(array + 1, result).size};
    crier_message message;
    bool is_valid =
        crier_message_init(&message, crier_request_subject(request), result, CRIER_FROM_REPLY);
    crier_complete_request(engine, request,
                           is_valid ? crier_success(&message) : crier_failure(CRIER_EPROTOCOL));
}

static void on_subscribed(struct crier_engine *engine, struct crier_request *request)
{
    if (crier_session_lacks(&engine->session, request->features))
        crier_report_failure(engine, "get senders or history for", crier_request_subject(request),
                             crier_failure(CRIER_EOLDBROKER));
    crier_request_release(&engine->requests, request);
}

int crier_on_ok(struct crier_engine *engine, const struct crier_frame *frame,
                struct crier_fault *fault)
{
    struct span fields = frame->fields, result;
    struct crier_request *request = find_answered_request(engine, frame, fault);
    if (request == NULL)
        return fault->error;
    if (!crier_take_value(&result, &fields))
        return crier_fault_set(fault, CRIER_EPROTOCOL, "the broker's OK has no result");

    switch (request->op) {
    case CRIER_OP_PING:
    case CRIER_OP_BYE:
        on_ping_answered(engine, request);
        break;
    case CRIER_OP_SUBSCRIBE:
        on_subscribed(engine, request);
        break;
    case CRIER_OP_CACHE:
        crier_store_on_ok(engine, request, result);
        break;
    case CRIER_OP_PULL:
        crier_pull_on_ok(engine, request, result);
        break;
    case CRIER_OP_INSPECT:
        crier_inspect_on_page(engine, request, result);
        break;
    case CRIER_OP_WATCH:
        crier_watch_on_ok(engine, request);
        break;
    default:
        complete_with_result(engine, request, result);
    }
    return 0;
}

/* ---- An ERROR for a request ---- */

/* The next handler that is added on this pattern will ask the broker again. */
static struct crier_subscription *mark_refused(struct crier_engine *engine, struct span pattern)
{
    struct crier_subscription *subscription =
        crier_subscription_find(&engine->handlers.subscriptions, pattern);
    if (subscription != NULL)
        subscription->is_refused = true;
    return subscription;
}

/* A replay that fails takes its SUBSCRIBE with it, but live messages are still wanted. */
static void on_subscribe_refused(struct crier_engine *engine, const struct crier_request *request,
                                 int error)
{
    struct crier_subscription *subscription =
        mark_refused(engine, span_of(crier_request_subject(request)));
    bool replay_failed =
        request->replay_for != 0 && (error == CRIER_ETOOLARGE || error == CRIER_EUNAVAILABLE);
    if (subscription != NULL && replay_failed) {
        crier_subscription_changed(&engine->handlers.subscriptions, subscription);
        crier_barrier_extend(engine);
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
    case CRIER_OP_SERVE:
        return "serve";
    case CRIER_OP_KICK:
        return "kick";
    default:
        return "inspect";
    }
}

/* A conflict is an ordinary answer, so a program that has a callback for it hears nothing else. */
void crier_refuse_request(struct crier_engine *engine, struct crier_request *request,
                          const struct crier_fault *reason)
{
    const char *subject = crier_request_subject(request);
    if (request->op == CRIER_OP_SUBSCRIBE)
        on_subscribe_refused(engine, request, reason->error);
    if (!request->is_quiet && !(reason->error == CRIER_ECONFLICT && request->on_reply != NULL)) {
        bool has_topic = request->op != CRIER_OP_INSPECT && request->op != CRIER_OP_KICK;
        crier_record_failure(engine, reason->error, request->is_message);
        crier_report(engine,
                     (crier_status){.kind = CRIER_ERROR,
                                    .error = reason->error,
                                    .topic = has_topic ? subject : NULL},
                     "cannot %s %s: %s", action_of(request), subject, reason->text);
    }
    crier_complete_request(engine, request,
                           (struct crier_outcome){reason->error, .reason = reason->text});
}

/* ---- An ERROR with id 0: for a DISPATCH, an UNSUBSCRIBE, a revoked right or the session ---- */

/* A stopping broker says how much of our stream it carried out. The next session sends the rest. */
static void on_shutting_down(struct crier_engine *engine, struct span details)
{
    struct crier_session *session = &engine->session;
    struct span value;
    uint64_t offset;
    if (!crier_map_find(&value, details, "received") || !crier_take_uint(&offset, &value) ||
        offset < session->stream.acknowledged ||
        !crier_stream_acknowledge(&session->stream, &engine->pool, offset))
        return;
    session->was_stopped = true;
    session->is_resumable = false;
}

static void report_error_without_request(struct crier_engine *engine,
                                         const struct crier_error_frame *error,
                                         const struct crier_fault *reason)
{
    struct span revoked = crier_error_revoked(error, "subscribe");
    struct span will = crier_error_revoked(error, "will");
    if (revoked.size > 0 && crier_pattern_check(revoked) == NULL)
        mark_refused(engine, revoked);
    if (will.size > 0)
        crier_settings_on_will_revoked(&engine->settings, will);
    if (revoked.size == 0)
        revoked = will.size > 0 ? will : crier_error_revoked(error, "serve");

    char topic[CRIER_MAX_TOPIC + 1] = "";
    if (revoked.size > 0)
        crier_text_copy(topic, sizeof(topic), revoked);
    bool is_refused_dispatch = revoked.size == 0;
    crier_record_failure(engine, reason->error, is_refused_dispatch);
    crier_report(engine,
                 (crier_status){.kind = CRIER_ERROR, .error = reason->error, .topic = topic}, "%s",
                 reason->text);
}

/* Returns false if the ERROR is about something else. */
static bool end_revoked_watch(struct crier_engine *engine, const struct crier_error_frame *error,
                              const struct crier_fault *reason)
{
    struct span value;
    uint64_t id;
    if (!crier_map_find(&value, error->details, "watch") || !crier_take_uint(&id, &value))
        return false;
    struct crier_request *request = crier_request_find(&engine->requests, id);
    if (request != NULL && request->op == CRIER_OP_WATCH && request->is_answered)
        crier_refuse_request(engine, request, reason);
    return true;
}

static int on_error_without_request(struct crier_engine *engine,
                                    const struct crier_error_frame *error,
                                    const struct crier_fault *reason)
{
    if (error->code == CRIER_CODE_SHUTTING_DOWN)
        on_shutting_down(engine, error->details);
    if (crier_code_ends_session(error->code))
        return reason->error;
    /* "not_found" only means that we gave up a pattern that had been refused. */
    if (error->code != CRIER_CODE_NOT_FOUND && !end_revoked_watch(engine, error, reason))
        report_error_without_request(engine, error, reason);
    return 0;
}

int crier_on_error(struct crier_engine *engine, const struct crier_frame *frame,
                   struct crier_fault *fault)
{
    struct crier_error_frame error = crier_error_read(fault, frame);
    if (frame->id == 0)
        return on_error_without_request(engine, &error, fault);
    struct crier_request *request = find_answered_request(engine, frame, fault);
    if (request == NULL)
        return fault->error;
    if (request->op == CRIER_OP_PING || request->op == CRIER_OP_BYE)
        return crier_fault_set(fault, CRIER_EPROTOCOL, "the broker refused a PING or BYE");
    crier_refuse_request(engine, request, fault);
    return 0;
}
