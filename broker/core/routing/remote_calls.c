/*
 * remote_calls.c - sending calls to peers, and taking theirs.
 */
#include "broker/core/routing/remote_calls.h"

#include "broker/core/session/memory.h"

/* ---- Calls from peers ---- */

/* The workers here may stall, so the call is returned while it has time to try elsewhere. */
static void queue_for_next_worker(struct calls *calls, struct call *call, uint64_t timeout_ms)
{
    call->full_timeout = call->timeout.due;
    timers_schedule(&calls->timeouts, &call->timeout,
                    after_ms(sessions_of(calls)->now, timeout_ms / 4));
    routing_queue_call(calls, call);
}

bool routing_take_remote_call(struct calls *calls, const struct remote_call *remote)
{
    struct sessions *all = sessions_of(calls);
    struct service *service = routing_choose_worker(&calls->workers, remote->topic).service;
    if (all->is_stopping ||
        (service == NULL && !routing_take_peer_turn(&calls->workers, remote->pattern)))
        return false;

    struct call_request request = {remote->topic, remote->args, remote->timeout_ms,
                                   .is_from_peer = true};
    bool has_space = session_memory_has_space(all, sizeof(struct call) + remote->args.size);
    struct caller *caller = has_space ? routing_new_caller(all, remote->sender) : NULL;
    struct call *call = caller != NULL ? routing_new_call(calls, caller, 0, &request) : NULL;
    if (call != NULL) {
        call->remote.peer = remote->peer;
        call->remote.serial = remote->serial;
        if (service != NULL)
            routing_give_call(calls, call, service);
        else
            queue_for_next_worker(calls, call, remote->timeout_ms);
        return true;
    }
    if (caller != NULL)
        routing_free_caller_if_unused(all, caller);
    struct backend *backend = calls->workers.router->backend;
    backend->send_outcome(
        backend, &(struct call_outcome){remote->peer, remote->serial, CALL_REFUSED,
                                        span_of("the worker's broker is at its memory limit")});
    return true;
}

/* ---- Calls that were sent ---- */

void routing_end_sent_call(struct calls *calls, const struct call_outcome *outcome)
{
    uint64_t key[] = {outcome->peer, outcome->serial};
    struct index_node *node =
        index_find(&calls->sent, (struct span){(const uint8_t *)key, sizeof(key)});
    if (node == NULL)
        return;
    struct call *call = CONTAINER_OF(node, struct call, node);
    routing_detach_call(calls, call);
    if (outcome->result == CALL_RETURNED) {
        routing_route_call(calls, call);
    } else if (outcome->result == CALL_LOST) {
        routing_lose_worker(calls, call);
    } else {
        routing_send_outcome(calls, call, outcome->result, outcome->body);
        routing_finish_call(calls, call);
    }
}

bool routing_recall_sent_call(struct calls *calls, uint64_t peer)
{
    struct span prefix = {(const uint8_t *)&peer, sizeof(peer)};
    struct index_node *node = index_after(&calls->sent, prefix);
    if (node == NULL || !span_starts_with(node->name, prefix))
        return false;
    struct call *call = CONTAINER_OF(node, struct call, node);
    routing_detach_call(calls, call);
    routing_lose_worker(calls, call);
    return true;
}

/* ---- Sending ---- */

/* Returns false if no peer of the pool may have capacity. */
static bool send_call(struct calls *calls, struct pool *pool, struct call *call)
{
    struct sessions *all = sessions_of(calls);
    struct backend *backend = calls->workers.router->backend;
    struct remote_call remote = {
        .serial = call->remote.serial,
        .pattern = routing_group_pattern(&pool->group),
        .topic = topic_of(call),
        .args = args_of(call),
        .sender = {call->caller->name, call->caller->name_size},
        .timeout_ms = (call->timeout.due - all->now + 999) / 1000,
    };
    if (!backend->send_call(backend, &remote))
        return false;
    routing_detach_call(calls, call);
    call->remote.peer = remote.peer;
    call->is_sent = true;
    index_add(&calls->sent, &call->node,
              (struct span){(const uint8_t *)&call->remote, sizeof(call->remote)});
    session_spend_work(all, WORK_OF_UPDATE + remote.args.size / BYTES_COPIED_PER_WORK);
    return true;
}

/* A pool stays first while it adopts, since all share one cursor. Then the pools take turns. */
static void serve_first_sendable_pool(struct calls *calls)
{
    struct pool *pool = TAILQ_FIRST(&calls->workers.sendable);
    session_spend_work(sessions_of(calls), WORK_OF_UPDATE / 2);
    if (pool->adoption == ADOPTION_DUE) {
        calls->adoption_cursor = span_of("");
        pool->adoption = ADOPTION_BEGUN;
    }
    if (pool->adoption == ADOPTION_BEGUN &&
        !routing_adopt_waiting_calls(calls, pool, &calls->adoption_cursor,
                                     calls->adoption_cursor_bytes))
        return;
    pool->adoption = ADOPTION_DONE;
    routing_set_sendable(&calls->workers, pool, false);
    struct place *place = oldest_place(pool);
    if (place != NULL &&
        (routing_expire_call(calls, place->call) || send_call(calls, pool, place->call)))
        routing_set_sendable(&calls->workers, pool, true);
}

/* Route the first unserved call again, or begin its check. Returns false if it has to wait. */
static bool serve_first_unserved_call(struct calls *calls)
{
    struct backend *backend = calls->workers.router->backend;
    struct call *call = TAILQ_FIRST(&calls->unserved);
    if (call == NULL)
        return false;
    if (call->check <= calls->checks_done) {
        routing_detach_call(calls, call);
        call->is_checked = true;
        routing_route_call(calls, call);
        return true;
    }
    if (calls->checks_begun > calls->checks_done)
        return false;
    calls->checks_begun++;
    if (!backend->check_patterns(backend))
        calls->checks_done++;
    return true;
}

bool routing_step_remote_calls(struct calls *calls)
{
    if (TAILQ_EMPTY(&calls->workers.sendable))
        return serve_first_unserved_call(calls);
    serve_first_sendable_pool(calls);
    return true;
}
