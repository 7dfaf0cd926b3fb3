/*
 * calls.c - what sessions do with calls, and the work that is left for the end of a pass.
 */
#include "broker/core/routing/calls.h"

#include "broker/core/routing/remote_calls.h"
#include "broker/core/session/memory.h"
#include "broker/core/session/registry.h"
#include "broker/core/session/reply.h"

#include <inttypes.h>

void routing_init_calls(struct calls *calls, struct router *router, uint64_t seed)
{
    *calls =
        (struct calls){.workers = {.router = router, .pools.seed = seed, .peer_pools.seed = seed}};
    STAILQ_INIT(&calls->workers.closed);
    TAILQ_INIT(&calls->workers.hungry);
    TAILQ_INIT(&calls->workers.sendable);
    TAILQ_INIT(&calls->unserved);
}

/* ---- Feeding workers ---- */

/* Give the service the oldest call of its pool, unless that has timed out. */
static void give_oldest_call(struct calls *calls, struct service *service)
{
    struct call *call = oldest_place(service->pool)->call;
    if (routing_expire_call(calls, call))
        return;
    routing_give_call(calls, call, service);
    if (!call->is_from_peer && !routing_has_capacity(service))
        routing_offer_peer_turn(&calls->workers, service->pool);
}

static bool can_be_fed(const struct service *service)
{
    return service->pool != NULL && oldest_place(service->pool) != NULL &&
           routing_has_capacity(service);
}

/* Returns the worker's service that has capacity for the oldest waiting call, or NULL. */
static struct service *find_oldest_service(struct sessions *all, const struct worker *worker)
{
    struct service *best = NULL;
    for (struct index_node *node = index_first(&worker->services); node; node = index_next(node)) {
        struct service *service = CONTAINER_OF(node, struct service, by_pattern);
        session_spend_work(all, 2);
        if (can_be_fed(service) &&
            (best == NULL || span_compare(oldest_place(service->pool)->by_age.name,
                                          oldest_place(best->pool)->by_age.name) < 0))
            best = service;
    }
    return best;
}

void routing_feed_worker(struct calls *calls, struct worker *worker)
{
    struct sessions *all = sessions_of(calls);
    struct service *service = NULL;
    routing_set_hungry(&calls->workers, worker, false);
    worker->session->was_passed_over = false;
    do {
        if ((service = find_oldest_service(all, worker)) != NULL)
            give_oldest_call(calls, service);
    } while (service != NULL && session_has_work_left(all));
    routing_set_hungry(&calls->workers, worker, service != NULL);
    if (service != NULL || calls->workers.router->backend->announce_capacity == NULL)
        return;
    for (struct index_node *node = index_first(&worker->services); node; node = index_next(node))
        routing_announce_capacity(&calls->workers, CONTAINER_OF(node, struct service, by_pattern));
}

/* ---- Requests ---- */

static struct caller *open_caller(struct session *session)
{
    struct session_extras *extras = session_open_extras(session);
    if (extras == NULL || extras->caller != NULL)
        return extras != NULL ? extras->caller : NULL;
    struct caller *caller = routing_new_caller(session->all, session_sender(session));
    if (caller != NULL)
        caller->session = session;
    return extras->caller = caller;
}

static bool check_limits(struct reply_handle handle, const struct caller *caller,
                         const struct call_request *request)
{
    static const struct account none;
    const struct account *account =
        handle.session->user != NULL ? session_account(handle.session) : &none;
    size_t max_bytes = session_max_backlog(handle.session);
    if (caller->open_count + account->orphaned_calls >= MAX_OPEN_CALLS)
        return broker_refuse(handle, CRIER_CODE_FULL,
                             "this client is at its limit of %d open calls", MAX_OPEN_CALLS);
    if (caller->open_bytes + account->orphaned_bytes + request->args.size > max_bytes)
        return broker_refuse(
            handle, CRIER_CODE_FULL,
            "the args of this client's open calls would pass its limit of %zu bytes", max_bytes);
    const char *problem =
        session_memory_check(handle.session, size_of_call(request->topic.size, request->args.size));
    return problem == NULL || broker_refuse(handle, CRIER_CODE_FULL, "%s", problem);
}

void routing_call(struct calls *calls, struct reply_handle handle,
                  const struct call_request *request)
{
    struct caller *caller = open_caller(handle.session);
    if (caller != NULL && !check_limits(handle, caller, request))
        return;
    struct call *call = caller != NULL ? routing_new_call(calls, caller, handle.id, request) : NULL;
    if (call != NULL)
        routing_route_call(calls, call);
    else
        broker_refuse_for_memory(handle);
}

/* The worker no longer holds the call. Its service may be gone afterwards. */
static void take_back_call(struct calls *calls, struct call *call)
{
    struct worker *worker = call->service->worker;
    index_remove(&worker->held, &call->node);
    worker->held_count--;
    if (call->caller == NULL)
        session_charge(worker->session, size_of_call(call->topic_size, call->args_size), -1);
    routing_release_service(&calls->workers, call->service);
    call->service = NULL;
}

void routing_answer(struct calls *calls, struct reply_handle handle, uint64_t number,
                    struct span args, struct span failure)
{
    struct worker *worker = routing_worker_of(handle.session);
    struct call *call = worker != NULL && number <= UINT32_MAX
                            ? routing_find_held_call(worker, (uint32_t)number)
                            : NULL;
    if (call == NULL) {
        broker_refuse(handle, CRIER_CODE_NOT_FOUND,
                      "this client holds no call %" PRIu64 ": it may have answered it already",
                      number);
        return;
    }
    struct service *service = call->service->pool != NULL ? call->service : NULL;
    call->service->answered++;
    routing_send_outcome(calls, call, args.size > 0 ? CALL_ANSWERED : CALL_FAILED,
                         args.size > 0 ? args : failure);
    take_back_call(calls, call);
    routing_finish_call(calls, call);
    broker_reply_nil(handle);

    if (handle.session->was_passed_over)
        routing_feed_worker(calls, worker);
    else if (service != NULL && can_be_fed(service))
        give_oldest_call(calls, service);
    if (service != NULL && can_be_fed(service)) /* The oldest call had timed out. */
        routing_set_hungry(&calls->workers, worker, true);
    else if (service != NULL)
        routing_announce_capacity(&calls->workers, service);
}

/* ---- Endings ---- */

static void recall_from_lost_worker(struct calls *calls, struct call *call)
{
    take_back_call(calls, call);
    routing_lose_worker(calls, call);
}

static void orphan_calls(struct session *session, struct caller *caller)
{
    if (session->user != NULL) {
        caller->account = session_account(session);
        caller->account->references++;
        caller->account->orphaned_calls += caller->open_count;
        caller->account->orphaned_bytes += caller->open_bytes;
    }
    caller->session = NULL;
    session->extras->caller = NULL;
    routing_free_caller_if_unused(session->all, caller);
}

bool routing_leave_calls(struct calls *calls, struct session *session)
{
    struct sessions *all = session->all;
    if (session->extras != NULL && session->extras->caller != NULL)
        orphan_calls(session, session->extras->caller);
    struct worker *worker = routing_worker_of(session);
    while (worker != NULL && (session->extras->served_count > 0 || worker->held_count > 0)) {
        if (!session_has_work_left(all))
            return false;
        if (session->extras->served_count > 0)
            routing_unserve(&calls->workers, routing_service_after(session, span_of("")));
        else
            recall_from_lost_worker(calls,
                                    CONTAINER_OF(index_first(&worker->held), struct call, node));
    }
    if (worker != NULL)
        routing_free_worker(&calls->workers, worker);
    return true;
}

void routing_fail_calls(struct calls *calls, enum crier_code code, const char *cause)
{
    struct timer *timer;
    while ((timer = timers_pop(&calls->timeouts, NEVER)) != NULL)
        routing_fail_call(calls, CONTAINER_OF(timer, struct call, timeout), code, cause);
}

/* Take one call out of the first pool that nobody serves any more, or free that pool. */
static void empty_closed_pool(struct calls *calls)
{
    struct sessions *all = sessions_of(calls);
    struct pool *pool = STAILQ_FIRST(&calls->workers.closed);
    struct place *place = oldest_place(pool);
    if (place == NULL) {
        STAILQ_REMOVE_HEAD(&calls->workers.closed, in_closed);
        session_deallocate(all, pool, sizeof(*pool));
        session_spend_work(all, WORK_OF_UPDATE);
        return;
    }
    struct call *call = place->call;
    routing_remove_place(all, place);
    if (LIST_EMPTY(&call->places) && !call->retry) {
        routing_detach_call(calls, call);
        routing_route_call(calls, call); /* A new pool may not have come to it yet. */
    }
}

instant routing_run_calls(struct calls *calls)
{
    struct sessions *all = sessions_of(calls);
    struct workers *workers = &calls->workers;
    struct timer *timer;
    while (session_has_work_left(all)) {
        if ((timer = timers_pop(&calls->timeouts, all->now)) != NULL)
            routing_fail_call(calls, CONTAINER_OF(timer, struct call, timeout), CRIER_CODE_TIMEOUT,
                              "no answer came in time for");
        else if (!STAILQ_EMPTY(&workers->closed))
            empty_closed_pool(calls);
        else if (!TAILQ_EMPTY(&workers->hungry))
            routing_feed_worker(calls, TAILQ_FIRST(&workers->hungry));
        else if (!routing_step_remote_calls(calls))
            return timers_next(&calls->timeouts);
    }
    return AT_ONCE;
}
