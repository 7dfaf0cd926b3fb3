/*
 * call.c - CALL, ANSWER, SERVE and UNSERVE.
 */
#include "broker/core/ops/call.h"

#include "broker/core/session/reply.h"
#include "proto/text.h"

enum {
    DEFAULT_TIMEOUT_MS = 5000,
    DEFAULT_CONCURRENCY = 16,
};

void ops_call(struct request *request)
{
    struct call_request call = {.timeout_ms = DEFAULT_TIMEOUT_MS};
    const struct option_spec options[] = {
        {"timeout_ms", .number = &call.timeout_ms, .min = 1, .max = CRIER_MAX_CALL_TIMEOUT_MS},
        {"retry", .flag = &call.retry},
        {0},
    };
    if (ops_take_topic(&call.topic, request) && ops_take_args(&call.args, request) &&
        ops_take_options(request, options) && ops_check_right(request, RIGHT_CALL, call.topic))
        routing_call(&request->broker->calls, request->handle, &call);
}

static bool take_outcome(struct span *args, struct span *failure, struct request *request)
{
    if (!crier_take_nil(&request->fields))
        return ops_take_args(args, request) &&
               (request->fields.size == 0 ||
                broker_refuse(request->handle, CRIER_CODE_BAD_REQUEST,
                              "ANSWER: only a failure, whose args are nil, has a text"));
    return ops_take_text(failure, request, "text of a failure") &&
           ((failure->size <= CRIER_MAX_FAILURE_TEXT && crier_text_is_plain(*failure)) ||
            broker_refuse(request->handle, CRIER_CODE_BAD_REQUEST,
                          "ANSWER: the text of a failure must be at most %d bytes of UTF-8 with "
                          "no control character",
                          CRIER_MAX_FAILURE_TEXT));
}

void ops_answer(struct request *request)
{
    uint64_t number;
    struct span args = {0}, failure = {0};
    if (ops_take_number(&number, request, "call's number") &&
        take_outcome(&args, &failure, request))
        routing_answer(&request->broker->calls, request->handle, number, args, failure);
}

/* Any number of calls may be waiting for a new pattern, so finding them is a job. */
struct serving {
    struct job job;
    struct calls *calls;
    struct reply_handle handle;
    uint32_t concurrency;
    struct span pattern;
    uint8_t cursor[MAX_WAITING_KEY], pattern_bytes[CRIER_MAX_TOPIC];
};

static void set_concurrency(struct calls *calls, struct reply_handle handle,
                            struct service *service, uint32_t concurrency)
{
    service->concurrency = concurrency;
    broker_reply_nil(handle);
    routing_feed_worker(calls, service->worker);
}

static void continue_serving(struct job *job)
{
    struct serving *serving = CONTAINER_OF(job, struct serving, job);
    struct session *session = serving->handle.session;
    struct service *service = routing_find_service(session, serving->pattern);
    if (service == NULL)
        broker_refuse(serving->handle, CRIER_CODE_DENIED, "this user may no longer serve %.*s",
                      SPAN_ARG(serving->pattern));
    else if (routing_adopt_waiting_calls(serving->calls, service->pool, &job->cursor,
                                         serving->cursor))
        set_concurrency(serving->calls, serving->handle, service, serving->concurrency);
    else
        return;
    session_end_job(session);
}

/* Hold up the session's job until the other brokers know the pattern. False if memory is short. */
static bool await_peers(struct calls *calls, struct reply_handle handle, struct span pattern)
{
    struct backend *backend = routing_backend_of(calls->workers.router, pattern);
    if (backend->send_call == NULL)
        return true;
    bool is_awaited = backend->await_earlier(backend, handle, NULL);
    broker_pause_session(handle);
    return is_awaited;
}

static void begin_serving(struct calls *calls, struct reply_handle handle, struct span pattern,
                          uint32_t concurrency)
{
    struct service *service = routing_serve(&calls->workers, handle, pattern);
    if (service == NULL)
        return;
    struct serving *serving =
        await_peers(calls, handle, pattern)
            ? session_begin_job(handle.session, sizeof(*serving), continue_serving)
            : NULL;
    if (serving == NULL) {
        routing_unserve(&calls->workers, service);
        broker_refuse_for_memory(handle);
        return;
    }
    serving->job.end_now = continue_serving; /* A stop leaves no waiting call, so one step does. */
    serving->calls = calls;
    serving->handle = handle;
    serving->concurrency = concurrency;
    serving->pattern = span_copy(serving->pattern_bytes, pattern);
}

void ops_serve(struct request *request)
{
    struct span pattern;
    uint64_t concurrency = DEFAULT_CONCURRENCY;
    const struct option_spec options[] = {
        {"concurrency", .number = &concurrency, .min = 1, .max = CRIER_MAX_CONCURRENCY},
        {0},
    };
    if (!ops_take_pattern(&pattern, request) || !ops_take_options(request, options) ||
        !ops_check_right(request, RIGHT_SERVE, pattern))
        return;
    struct calls *calls = &request->broker->calls;
    struct service *service = routing_find_service(request->handle.session, pattern);
    if (service != NULL)
        set_concurrency(calls, request->handle, service, (uint32_t)concurrency);
    else
        begin_serving(calls, request->handle, pattern, (uint32_t)concurrency);
}

void ops_unserve(struct request *request)
{
    struct span pattern;
    if (!ops_take_pattern(&pattern, request))
        return;
    struct service *service = routing_find_service(request->handle.session, pattern);
    if (service == NULL) {
        broker_refuse(request->handle, CRIER_CODE_NOT_FOUND, "this client does not serve %.*s",
                      SPAN_ARG(pattern));
        return;
    }
    routing_unserve(&request->broker->calls.workers, service);
    broker_reply_nil(request->handle);
}
