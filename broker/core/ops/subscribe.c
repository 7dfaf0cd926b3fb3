/*
 * subscribe.c - SUBSCRIBE and UNSUBSCRIBE.
 */
#include "broker/core/ops/subscribe.h"

#include "broker/core/ops/snapshot.h"

static void confirm(struct reply_handle handle)
{
    broker_reply_count(handle, 0);
}

void ops_subscribe(struct request *request)
{
    struct router *router = &request->broker->router;
    struct reply_handle handle = request->handle;
    struct subscription_options wanted = {0};
    struct span pattern;
    bool replay = false;
    uint64_t history = 0;
    const struct option_spec options[] = {
        {"replay", .flag = &replay},
        {"latest", .flag = &wanted.latest},
        {"meta", .flag = &wanted.with_meta},
        {"history", .number = &history, .min = 1, .max = CRIER_MAX_HISTORY},
        {0},
    };
    if (!ops_take_pattern(&pattern, request) || !ops_take_options(request, options) ||
        !ops_check_right(request, RIGHT_READ, pattern))
        return;
    if (history > 0 && !replay) {
        broker_refuse(handle, CRIER_CODE_BAD_REQUEST, "SUBSCRIBE: history goes with replay");
        return;
    }
    if (replay && handle.id == 0) {
        broker_refuse(handle, CRIER_CODE_BAD_REQUEST,
                      "SUBSCRIBE: a replay needs an id, to mark its messages");
        return;
    }

    struct subscription *subscription = routing_find_subscription(handle.session, pattern);
    bool is_new = subscription == NULL;
    if (is_new && (subscription = routing_subscribe(router, handle, pattern)) == NULL)
        return;
    session_spend_work(router->all, WORK_OF_UPDATE + pattern.size / BYTES_MATCHED_PER_WORK);

    struct backend *backend = routing_backend_of(router, pattern);
    bool is_under_way = true;
    if (replay)
        is_under_way = ops_begin_replay(
            router, handle, subscription,
            (struct replay_request){wanted, history > 0 ? (uint32_t)history : 1, is_new});
    else if (backend->await_earlier != NULL)
        is_under_way = backend->await_earlier(backend, handle, confirm);
    else
        confirm(handle);

    if (!is_under_way) {
        if (is_new)
            routing_unsubscribe(router, subscription);
        broker_refuse_for_memory(handle);
    } else if (!replay) {
        routing_set_options(router, subscription, wanted);
    }
}

void ops_unsubscribe(struct request *request)
{
    struct span pattern;
    if (!ops_take_pattern(&pattern, request))
        return;
    struct subscription *subscription = routing_find_subscription(request->handle.session, pattern);
    if (subscription == NULL) {
        broker_refuse(request->handle, CRIER_CODE_NOT_FOUND, "there is no subscription to %.*s",
                      SPAN_ARG(pattern));
        return;
    }
    routing_unsubscribe(&request->broker->router, subscription);
    broker_reply_nil(request->handle);
}
