/*
 * workers.c - who serves which patterns, and which worker a call goes to.
 */
#include "broker/core/routing/workers.h"

#include "broker/core/session/latest.h"
#include "broker/core/session/memory.h"
#include "broker/core/session/registry.h"

enum {
    PEER_TURN_MS = 250 /* A peer that has a call waiting sends it well within this time. */
};

struct service *routing_find_service(const struct session *session, struct span pattern)
{
    const struct worker *worker = routing_worker_of(session);
    struct index_node *node = worker != NULL ? index_find(&worker->services, pattern) : NULL;
    return CONTAINER_OR_NULL(node, struct service, by_pattern);
}

struct service *routing_service_after(const struct session *session, struct span after)
{
    const struct worker *worker = routing_worker_of(session);
    struct index_node *node = worker != NULL ? index_after(&worker->services, after) : NULL;
    return CONTAINER_OR_NULL(node, struct service, by_pattern);
}

struct worker *routing_open_worker(struct session *session)
{
    struct session_extras *extras = session_open_extras(session);
    if (extras != NULL && extras->worker == NULL &&
        (extras->worker = session_allocate(session->all, sizeof(*extras->worker))) != NULL)
        extras->worker->session = session;
    return routing_worker_of(session);
}

void routing_free_worker(struct workers *workers, struct worker *worker)
{
    routing_set_hungry(workers, worker, false);
    worker->session->extras->worker = NULL;
    session_deallocate(workers->router->all, worker, sizeof(*worker));
}

static void remove_interest(struct workers *workers, struct span pattern)
{
    struct backend *backend = routing_backend_of(workers->router, pattern);
    if (backend->remove_interest != NULL)
        backend->remove_interest(backend, INTEREST_CALLS, pattern);
}

struct service *routing_serve(struct workers *workers, struct reply_handle handle,
                              struct span pattern)
{
    struct session *session = handle.session;
    if (session->extras != NULL && session->extras->served_count >= MAX_SERVED_PATTERNS) {
        broker_refuse(handle, CRIER_CODE_FULL, "this client is at its limit of %d served patterns",
                      MAX_SERVED_PATTERNS);
        return NULL;
    }
    if (!routing_admit_pattern(&workers->router->patterns, handle, pattern))
        return NULL;
    struct backend *backend = routing_backend_of(workers->router, pattern);
    if (backend->add_interest != NULL && !backend->add_interest(backend, INTEREST_CALLS, pattern)) {
        broker_refuse_for_memory(handle);
        return NULL;
    }
    struct worker *worker = routing_open_worker(session);
    struct service *service =
        worker != NULL ? session_allocate(session->all, sizeof(*service)) : NULL;
    struct pool *pool =
        service != NULL ? routing_open_group(session->all, &workers->pools, pattern, sizeof(*pool))
                        : NULL;
    if (pool == NULL) {
        remove_interest(workers, pattern);
        session_deallocate(session->all, service, sizeof(*service));
        broker_refuse_for_memory(handle);
        return NULL;
    }
    *service = (struct service){.pool = pool, .worker = worker};
    LIST_INSERT_HEAD(&pool->services, service, in_pool);
    index_add(&worker->services, &service->by_pattern, routing_group_pattern(&pool->group));
    session->extras->served_count++;
    routing_count_pattern(&workers->router->patterns, session, pattern, 1);
    return service;
}

static void free_service_if_unused(struct workers *workers, struct service *service)
{
    if (service->pool == NULL && service->open == 0)
        session_deallocate(workers->router->all, service, sizeof(*service));
}

static void close_pool(struct workers *workers, struct pool *pool)
{
    routing_remove_group(workers->router->all,
                         pool->is_of_peers ? &workers->peer_pools : &workers->pools, &pool->group);
    STAILQ_INSERT_TAIL(&workers->closed, pool, in_closed);
}

void routing_unserve(struct workers *workers, struct service *service)
{
    struct session *session = service->worker->session;
    struct pool *pool = service->pool;
    routing_count_pattern(&workers->router->patterns, session, service->by_pattern.name, -1);
    remove_interest(workers, service->by_pattern.name);
    session->extras->served_count--;
    index_remove(&service->worker->services, &service->by_pattern);
    LIST_REMOVE(service, in_pool);
    service->pool = NULL;
    free_service_if_unused(workers, service);
    if (LIST_EMPTY(&pool->services))
        close_pool(workers, pool);
}

void routing_release_service(struct workers *workers, struct service *service)
{
    service->open--;
    free_service_if_unused(workers, service);
}

bool routing_has_capacity(const struct service *service)
{
    struct session *session = service->worker->session;
    if (service->pool == NULL || service->open >= service->concurrency ||
        service->worker->is_leaving || session->state != SESSION_LIVE)
        return false;
    bool has_capacity = session->connection != NULL &&
                        service->worker->held_count < MAX_HELD_CALLS &&
                        session_backlog(session) < session_max_backlog(session);
    session->was_passed_over |= !has_capacity;
    return has_capacity;
}

static bool is_preferred(const struct worker *worker, const struct worker *other)
{
    return worker->held_count != other->held_count ? worker->held_count < other->held_count
                                                   : worker->last_turn < other->last_turn;
}

static void consider_pool(void *value, void *context)
{
    const struct pool *pool = value;
    struct choice *choice = context;
    choice->pool_count++;
    if (index_first(&pool->waiting) != NULL)
        return; /* Whatever capacity it has is for the older calls. */
    struct service *service;
    LIST_FOREACH (service, &pool->services, in_pool) {
        session_spend_work(service->worker->session->all, 1);
        if ((choice->service == NULL || is_preferred(service->worker, choice->service->worker)) &&
            routing_has_capacity(service))
            choice->service = service;
    }
}

struct choice routing_choose_worker(struct workers *workers, struct span topic)
{
    struct choice choice = {0};
    routing_match(workers->router->all, &workers->pools, topic, consider_pool, &choice);
    return choice;
}

void routing_set_hungry(struct workers *workers, struct worker *worker, bool is_hungry)
{
    if (is_hungry && !worker->is_hungry)
        TAILQ_INSERT_TAIL(&workers->hungry, worker, in_hungry);
    else if (!is_hungry && worker->is_hungry)
        TAILQ_REMOVE(&workers->hungry, worker, in_hungry);
    worker->is_hungry = is_hungry;
}

/* ---- Peers ---- */

static void note_match(void *pool, void *is_served)
{
    (void)pool;
    *(bool *)is_served = true;
}

bool routing_is_served_by_peer(struct workers *workers, struct span topic)
{
    bool is_served = false;
    routing_match(workers->router->all, &workers->peer_pools, topic, note_match, &is_served);
    return is_served;
}

void routing_set_sendable(struct workers *workers, struct pool *pool, bool is_sendable)
{
    if (is_sendable && !pool->is_sendable)
        TAILQ_INSERT_TAIL(&workers->sendable, pool, in_sendable);
    else if (!is_sendable && pool->is_sendable)
        TAILQ_REMOVE(&workers->sendable, pool, in_sendable);
    pool->is_sendable = is_sendable;
}

bool routing_add_remote_pattern(struct workers *workers, struct span pattern)
{
    struct sessions *all = workers->router->all;
    struct pool *pool = crier_pattern_tree_find(&workers->peer_pools, pattern);
    session_spend_work(all, WORK_OF_UPDATE + pattern.size / BYTES_MATCHED_PER_WORK);
    if (pool == NULL && session_memory_has_space(all, sizeof(*pool) + 2 * pattern.size))
        pool = routing_open_group(all, &workers->peer_pools, pattern, sizeof(*pool));
    if (pool == NULL)
        return false;
    if (!pool->is_of_peers)
        pool->adoption = ADOPTION_DUE;
    pool->is_of_peers = true;
    routing_set_sendable(workers, pool, true);
    return true;
}

void routing_remove_remote_pattern(struct workers *workers, struct span pattern)
{
    struct pool *pool = crier_pattern_tree_find(&workers->peer_pools, pattern);
    session_spend_work(workers->router->all,
                       WORK_OF_UPDATE + pattern.size / BYTES_MATCHED_PER_WORK);
    routing_set_sendable(workers, pool, false);
    close_pool(workers, pool);
}

/* A pool in which calls wait has no capacity to spare. */
static void announce_capacity_of_pool(struct workers *workers, struct pool *pool)
{
    size_t capacity = 0;
    const struct service *service;
    LIST_FOREACH (service, &pool->services, in_pool) {
        session_spend_work(workers->router->all, 1);
        if (routing_has_capacity(service))
            capacity += service->concurrency - service->open;
    }
    struct backend *backend = workers->router->backend;
    if (capacity == 0 || index_first(&pool->waiting) != NULL || workers->router->all->is_stopping)
        return;
    pool->is_awaited_by_peer = false;
    backend->announce_capacity(backend, routing_group_pattern(&pool->group), capacity);
}

void routing_announce_capacity(struct workers *workers, const struct service *service)
{
    if (service->pool->is_awaited_by_peer && routing_has_capacity(service))
        announce_capacity_of_pool(workers, service->pool);
}

void routing_offer_peer_turn(struct workers *workers, struct pool *pool)
{
    struct sessions *all = workers->router->all;
    struct backend *backend = workers->router->backend;
    if (!pool->is_awaited_by_peer || all->is_stopping)
        return;
    pool->is_awaited_by_peer = false;
    pool->peer_turn_until = after_ms(all->now, PEER_TURN_MS);
    backend->announce_capacity(backend, routing_group_pattern(&pool->group), 1);
}

bool routing_take_peer_turn(struct workers *workers, struct span pattern)
{
    struct pool *pool = crier_pattern_tree_find(&workers->pools, pattern);
    if (pool == NULL || pool->peer_turn_until <= workers->router->all->now)
        return false;
    pool->peer_turn_until = 0;
    return true;
}

void routing_await_capacity(struct workers *workers, struct span pattern)
{
    struct pool *pool = crier_pattern_tree_find(&workers->pools, pattern);
    if (pool == NULL)
        return;
    pool->is_awaited_by_peer = true;
    announce_capacity_of_pool(workers, pool);
}
