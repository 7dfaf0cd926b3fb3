/*
 * call_steps.c - the life of a call: made, waiting, held by a worker, and given its one outcome.
 *
 * A worker goes on holding the number of a call that has had its outcome, since that counts against
 * its concurrency until the late answer comes.
 */
#include "broker/core/routing/call_steps.h"

#include "broker/core/session/memory.h"
#include "broker/core/session/outbox.h"
#include "broker/core/session/registry.h"
#include "broker/core/session/reply.h"
#include "proto/pack.h"

/* ---- Waiting ---- */

static bool add_place(struct sessions *all, struct call *call, struct pool *pool)
{
    struct session *session = call->caller->session;
    bool fits = session != NULL ? session_memory_check(session, sizeof(struct place)) == NULL
                                : session_memory_has_space(all, sizeof(struct place));
    struct place *place = fits ? session_allocate(all, sizeof(*place)) : NULL;
    if (place == NULL)
        return false;
    if (session != NULL)
        session_charge(session, sizeof(*place), 1);
    *place = (struct place){.call = call, .pool = pool};
    index_add(&pool->waiting, &place->by_age, age_of(call));
    LIST_INSERT_HEAD(&call->places, place, in_call);
    session_spend_work(all, WORK_OF_UPDATE);
    return true;
}

void routing_remove_place(struct sessions *all, struct place *place)
{
    index_remove(&place->pool->waiting, &place->by_age);
    LIST_REMOVE(place, in_call);
    if (place->call->caller->session != NULL)
        session_charge(place->call->caller->session, sizeof(*place), -1);
    session_deallocate(all, place, sizeof(*place));
    session_spend_work(all, WORK_OF_UPDATE);
}

void routing_detach_call(struct calls *calls, struct call *call)
{
    while (!LIST_EMPTY(&call->places))
        routing_remove_place(sessions_of(calls), LIST_FIRST(&call->places));
    if (call->is_waiting)
        index_remove(&calls->waiting, &call->node);
    if (call->is_sent)
        index_remove(&calls->sent, &call->node);
    if (call->is_unserved) {
        TAILQ_REMOVE(&calls->unserved, call, in_unserved);
        broker_release_handle(call->kept);
    }
    call->is_waiting = call->is_sent = call->is_unserved = false;
}

/* ---- Outcomes ---- */

void routing_free_caller_if_unused(struct sessions *all, struct caller *caller)
{
    if (caller->session != NULL || caller->open_count > 0)
        return;
    session_release_account(all, caller->account);
    session_deallocate(all, caller, sizeof(*caller) + caller->name_size);
}

/* Returns the handle to which the outcome goes. Its session is NULL if nobody is to be told. */
static struct reply_handle handle_of(const struct call *call)
{
    struct reply_handle handle = {call->caller != NULL ? call->caller->session : NULL, call->id};
    return session_is_listening(handle) ? handle : (struct reply_handle){0};
}

void routing_send_outcome(struct calls *calls, const struct call *call, enum call_result result,
                          struct span body)
{
    struct backend *backend = calls->workers.router->backend;
    struct reply_handle handle = handle_of(call);
    if (call->is_from_peer && call->caller != NULL && backend->send_outcome != NULL) {
        backend->send_outcome(
            backend, &(struct call_outcome){call->remote.peer, call->remote.serial, result, body});
    } else if (result != CALL_ANSWERED) {
        broker_refuse(handle, result == CALL_FAILED ? CRIER_CODE_FAILED : CRIER_CODE_FULL, "%.*s",
                      SPAN_ARG(body));
    } else if (handle.session != NULL) {
        crier_buffer_append(session_begin_reply(handle), body);
        session_end_reply(handle);
    }
}

/* Keep only the number of a call that a worker holds past its outcome, and charge the worker. */
static void leave_with_worker(struct sessions *all, struct call *call)
{
    struct worker *worker = call->service->worker;
    struct call *empty = session_allocate(all, size_of_call(0, 0));
    if (empty != NULL) {
        *empty = (struct call){.number = call->number, .service = call->service};
        index_remove(&worker->held, &call->node);
        index_add(&worker->held, &empty->node, SPAN_OF_OBJECT(&empty->number));
        session_deallocate(all, call, size_of_call(call->topic_size, call->args_size));
        call = empty;
    }
    session_charge(worker->session, size_of_call(call->topic_size, call->args_size), 1);
}

bool routing_hold_late_call(struct worker *worker, struct service *service, uint32_t number)
{
    struct sessions *all = worker->session->all;
    struct call *call = session_allocate(all, size_of_call(0, 0));
    if (call == NULL ||
        (service == NULL && (service = session_allocate(all, sizeof(*service))) == NULL)) {
        session_deallocate(all, call, size_of_call(0, 0));
        return false;
    }
    service->worker = worker;
    service->open++;
    *call = (struct call){.number = number, .service = service};
    index_add(&worker->held, &call->node, SPAN_OF_OBJECT(&call->number));
    worker->held_count++;
    session_charge(worker->session, size_of_call(0, 0), 1);
    return true;
}

void routing_finish_call(struct calls *calls, struct call *call)
{
    struct sessions *all = sessions_of(calls);
    struct caller *caller = call->caller;
    size_t size = size_of_call(call->topic_size, call->args_size);
    routing_detach_call(calls, call);
    timers_cancel(&calls->timeouts, &call->timeout);
    if (caller != NULL) {
        caller->open_count--;
        caller->open_bytes -= call->args_size;
        if (caller->session != NULL)
            session_charge(caller->session, size, -1);
        if (caller->account != NULL) {
            caller->account->orphaned_calls--;
            caller->account->orphaned_bytes -= call->args_size;
        }
        routing_free_caller_if_unused(all, caller);
        call->caller = NULL;
    }
    if (call->service == NULL)
        session_deallocate(all, call, size);
    else if (caller != NULL)
        leave_with_worker(all, call);
    session_spend_work(all, WORK_OF_UPDATE / 2);
}

/* A peer times out its own calls, and takes back one that no worker has seen. */
void routing_fail_call(struct calls *calls, struct call *call, enum crier_code code,
                       const char *cause)
{
    if (!call->is_from_peer)
        broker_refuse(handle_of(call), code, "%s %.*s", cause, SPAN_ARG(topic_of(call)));
    else if (code != CRIER_CODE_TIMEOUT || call->number == 0)
        routing_send_outcome(calls, call, call->number == 0 ? CALL_RETURNED : CALL_LOST,
                             span_of(""));
    routing_finish_call(calls, call);
}

bool routing_expire_call(struct calls *calls, struct call *call)
{
    bool is_due = call->timeout.due <= sessions_of(calls)->now;
    if (is_due)
        routing_fail_call(calls, call, CRIER_CODE_TIMEOUT, "no answer came in time for");
    return is_due;
}

/* ---- Finding a worker ---- */

struct call *routing_find_held_call(const struct worker *worker, uint32_t number)
{
    struct index_node *node = index_find(&worker->held, SPAN_OF_OBJECT(&number));
    return CONTAINER_OR_NULL(node, struct call, node);
}

void routing_give_call(struct calls *calls, struct call *call, struct service *service)
{
    struct sessions *all = sessions_of(calls);
    struct worker *worker = service->worker;
    routing_detach_call(calls, call);
    do
        call->number = ++worker->last_number;
    while (call->number == 0 || routing_find_held_call(worker, call->number) != NULL);
    index_add(&worker->held, &call->node, SPAN_OF_OBJECT(&call->number));
    worker->held_count++;
    worker->last_turn = ++calls->workers.last_turn;
    service->open++;
    call->service = service;
    if (call->full_timeout != 0) {
        timers_cancel(&calls->timeouts, &call->timeout);
        timers_schedule(&calls->timeouts, &call->timeout, call->full_timeout);
    }

    struct crier_buffer *frame = &all->frame;
    crier_frame_begin(frame, CRIER_OP_CALL, call->number, 3);
    crier_pack_str(frame, topic_of(call));
    crier_buffer_append(frame, args_of(call));
    session_pack_stamp(frame,
                       &(struct stamp){.sender = {call->caller->name, call->caller->name_size}}, 1);
    crier_pack_uint_pair(frame, "timeout_ms", (call->timeout.due - all->now + 999) / 1000);
    session_queue_reply(worker->session, crier_frame_end(frame));
    session_spend_work(all, WORK_OF_UPDATE / 2);
}

struct queueing {
    struct calls *calls;
    struct call *call;
    bool has_failed;
};

static void queue_in_pool(void *value, void *context)
{
    struct pool *pool = value;
    struct queueing *queueing = context;
    struct sessions *all = sessions_of(queueing->calls);
    queueing->has_failed = queueing->has_failed || !add_place(all, queueing->call, pool);
    routing_set_sendable(&queueing->calls->workers, pool, pool->is_of_peers);

    /* A worker that cannot take it now is noted, and is fed when it can. */
    struct service *service;
    LIST_FOREACH (service, &pool->services, in_pool)
        routing_has_capacity(service);
}

void routing_queue_call(struct calls *calls, struct call *call)
{
    struct queueing queueing = {calls, call, false};
    index_add(&calls->waiting, &call->node, span_between(call->bytes, span_end(age_of(call))));
    call->is_waiting = true;
    routing_match(sessions_of(calls), &calls->workers.pools, topic_of(call), queue_in_pool,
                  &queueing);
    if (!call->stays_here)
        routing_match(sessions_of(calls), &calls->workers.peer_pools, topic_of(call), queue_in_pool,
                      &queueing);
    if (queueing.has_failed)
        routing_fail_call(calls, call, CRIER_CODE_FULL,
                          "the broker has no memory to queue a call to");
}

void routing_route_call(struct calls *calls, struct call *call)
{
    if (routing_expire_call(calls, call))
        return;
    struct choice choice = routing_choose_worker(&calls->workers, topic_of(call));
    bool may_leave = !call->stays_here && calls->workers.router->backend->send_call != NULL;
    bool is_checked = call->is_checked || !may_leave;
    call->is_checked = false;
    if (choice.service != NULL) {
        routing_give_call(calls, call, choice.service);
    } else if (choice.pool_count > 0 || call->retry ||
               (may_leave && routing_is_served_by_peer(&calls->workers, topic_of(call)))) {
        routing_queue_call(calls, call);
    } else if (is_checked) {
        routing_fail_call(calls, call, CRIER_CODE_NO_WORKER, "nobody serves");
    } else {
        call->check = calls->checks_begun + 1;
        call->is_unserved = true;
        call->kept = handle_of(call);
        broker_keep_handle(call->kept);
        TAILQ_INSERT_TAIL(&calls->unserved, call, in_unserved);
        routing_queue_call(
            calls, call); /* A pattern that becomes known meanwhile adopts it, by its age. */
    }
}

void routing_lose_worker(struct calls *calls, struct call *call)
{
    if (call->caller != NULL && call->retry)
        routing_route_call(calls, call);
    else
        routing_fail_call(calls, call, CRIER_CODE_WORKER_LOST,
                          "the worker went away before it answered a call to");
}

bool routing_adopt_waiting_calls(struct calls *calls, struct pool *pool, struct span *cursor,
                                 uint8_t *cursor_bytes)
{
    struct sessions *all = sessions_of(calls);
    struct span pattern = routing_group_pattern(&pool->group),
                prefix = crier_pattern_prefix(pattern);
    struct index_node *node = index_after(&calls->waiting, cursor->size > 0 ? *cursor : prefix);
    for (; node != NULL && span_starts_with(node->name, prefix); node = index_next(node)) {
        if (!session_has_work_left(all))
            return false;
        struct call *call = CONTAINER_OF(node, struct call, node);
        if (!(pool->is_of_peers && call->stays_here) &&
            crier_pattern_covers(pattern, topic_of(call)) &&
            index_find(&pool->waiting, age_of(call)) == NULL && !add_place(all, call, pool))
            timers_schedule(&calls->timeouts, &call->timeout, all->now); /* It cannot be served. */
        *cursor = span_copy(cursor_bytes, node->name);
        session_spend_work(all, 4 + node->name.size / BYTES_MATCHED_PER_WORK);
    }
    return true;
}

/* ---- New calls ---- */

struct caller *routing_new_caller(struct sessions *all, struct span name)
{
    struct caller *caller = session_allocate(all, sizeof(*caller) + name.size);
    if (caller != NULL)
        caller->name_size = (uint8_t)span_copy(caller->name, name).size;
    return caller;
}

struct call *routing_new_call(struct calls *calls, struct caller *caller, uint32_t id,
                              const struct call_request *request)
{
    struct sessions *all = sessions_of(calls);
    size_t size = size_of_call(request->topic.size, request->args.size);
    struct call *call = session_allocate(all, size);
    if (call == NULL)
        return NULL;
    *call = (struct call){
        .caller = caller,
        .id = id,
        .args_size = (uint32_t)request->args.size,
        .topic_size = (uint16_t)request->topic.size,
        .retry = request->retry,
        .is_from_peer = request->is_from_peer,
        .stays_here =
            request->is_from_peer || routing_is_local(calls->workers.router, request->topic),
    };
    uint8_t *space = call->bytes;
    span_append(&space, request->topic);
    *space++ = '\0';
    call->remote.serial = ++calls->last_serial;

    /* A peer's call has waited on its own broker, so it counts as older than any of this one's. */
    uint64_t age = call->remote.serial | (uint64_t)!request->is_from_peer << 63;
    for (int shift = 56; shift >= 0; shift -= 8)
        *space++ = (uint8_t)(age >> shift);
    span_append(&space, request->args);

    timers_schedule(&calls->timeouts, &call->timeout, after_ms(all->now, request->timeout_ms));
    caller->open_count++;
    caller->open_bytes += request->args.size;
    if (caller->session != NULL)
        session_charge(caller->session, size, 1);
    return call;
}
