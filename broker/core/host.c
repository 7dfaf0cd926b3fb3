/*
 * host.c - the functions of broker.h: a broker's life, and its host's reports.
 */
#include "broker/core/drain.h"
#include "broker/core/ops/rights.h"
#include "broker/core/pressure.h"
#include "broker/core/scheduler.h"
#include "broker/core/session/connection.h"
#include "broker/core/session/registry.h"
#include "broker/core/stopping.h"

#include <stdlib.h>

struct broker *broker_new(const struct broker_desc *desc)
{
    struct broker *broker = calloc(1, sizeof(*broker));
    if (broker == NULL || (broker->pressure = pressure_new()) == NULL) {
        free(broker);
        return NULL;
    }
    uint64_t seed;
    desc->random(&seed, sizeof(seed));
    broker->desc = *desc;
    broker->stop_by = NEVER;
    session_init_all(&broker->all, &desc->limits, desc->logger);
    routing_init(&broker->router, &broker->all, seed);
    routing_init_calls(&broker->calls, &broker->router, seed);
    cache_init(&broker->cache, &broker->router, desc->wall_clock);
    broker->router.backend = broker->router.local_backend = &broker->cache.backend;
    broker->started = broker->all.now = desc->clock();
    return broker;
}

void broker_free(struct broker *broker)
{
    if (broker == NULL)
        return;
    struct sessions *all = &broker->all;
    stopping_end_all_sessions(broker);
    do
        scheduler_begin_turn(broker);
    while (routing_run_calls(&broker->calls) == AT_ONCE);
    cache_free(&broker->cache);
    routing_free(&broker->router);
    session_free_registry(all);
    broker_users_free(broker->users);
    crier_pool_trim(&all->pool);
    crier_buffer_free(&all->frame);
    crier_buffer_free(&broker->rows);
    free(broker->pressure);
    free(broker);
}

instant broker_run(struct broker *broker)
{
    instant next = scheduler_run_pass(broker);
    next = earlier(next, drain_continue(broker));
    next = earlier(next, stopping_continue(broker));
    return next <= broker->all.now ? AT_ONCE : next;
}

struct connection *broker_accept(struct broker *broker, struct layer *layer,
                                 const struct peer_address *address)
{
    broker->all.now = broker->desc.clock();
    return session_open_connection(&broker->all, layer, address);
}

void broker_on_readable(struct connection *connection)
{
    connection->is_readable = true;
    scheduler_queue(connection);
}

void broker_on_writable(struct connection *connection)
{
    connection->is_blocked = false;
    connection->wants_write = true;
    session_enqueue(connection, false);
}

void broker_set_users(struct broker *broker, struct users *users)
{
    struct users *earlier_users = broker->users;
    scheduler_begin_turn(broker);
    broker->users = users;
    ops_apply_users(broker);
    broker_users_free(earlier_users);
}

const struct limits *broker_limits(const struct broker *broker)
{
    return &broker->all.limits;
}

struct logger *broker_logger(const struct broker *broker)
{
    return broker->all.logger;
}
