/*
 * broker.c - the life of the core, and the end of each pass.
 */
#include "broker/core/broker.h"

#include "broker/core/hold.h"
#include "broker/core/latest.h"
#include "broker/core/local.h"

#include <malloc.h>
#include <stdlib.h>

enum {
    TIMERS_A_PASS =
        512,        /* Of each kind, so that a mass expiry is spread between others' messages. */
    QUIET_MS = 250, /* After this long without input, spare buffers are given back. */
    WORTH_TRIMMING = 256 << 10,
};

struct broker *broker_new(const struct broker_desc *desc)
{
    struct broker *broker = calloc(1, sizeof(*broker));
    if (broker == NULL)
        return NULL;
    broker->limits = desc->limits;
    broker->transport = desc->transport;
    broker->logger = desc->logger;
    broker->random = desc->random;
    broker->clock = desc->clock;
    broker->started = broker->now = broker->clock();
    broker->backend = &local_backend;
    TAILQ_INIT(&broker->ready);
    journal_init(&broker->journal);

    uint64_t seed;
    broker->random(&seed, sizeof(seed));
    router_init(&broker->router, seed);
    return broker;
}

void broker_stop(struct broker *broker)
{
    for (struct session *session = roster_first(&broker->roster), *next; session != NULL;
         session = next) {
        next = roster_next(session);
        session_forget_will(session);
        session_fail(broker, session, 0, FAULT_SHUTTING_DOWN, "the broker is stopping");
    }
}

void broker_free(struct broker *broker)
{
    if (broker == NULL)
        return;
    broker_stop(broker);
    journal_free(broker);
    struct session *session;
    while ((session = roster_first(&broker->roster)) != NULL)
        link_drop(broker, session->link, "the broker stopped");

    roster_free(&broker->roster);
    router_free(&broker->router);
    cache_clear(&broker->cache);
    users_free(broker->users);
    crier_pool_trim(&broker->pool);
    crier_buffer_free(&broker->frame);
    crier_buffer_free(&broker->message);
    free(broker);
}

static size_t memory_of(const struct session *session)
{
    size_t input =
        session->link != NULL && session->link->input != NULL ? session->link->input->capacity : 0;
    return crier_stream_size(&session->stream) + latest_backlog(session) + input;
}

static struct session *largest_session(const struct broker *broker)
{
    struct session *largest = NULL;
    size_t most = 0;
    for (struct session *session = roster_first(&broker->roster); session != NULL;
         session = roster_next(session)) {
        if (memory_of(session) > most) {
            largest = session;
            most = memory_of(session);
        }
    }
    return largest;
}

static void shed_memory(struct broker *broker)
{
    struct session *session;
    while (broker_memory(broker) > broker->limits.max_memory &&
           (session = largest_session(broker)) != NULL) {
        if (session->state == SESSION_ENDED) {
            link_drop(broker, session->link, "its last frames took the most memory");
        } else {
            latest_discard(broker, session);
            crier_stream_truncate(&session->stream, &broker->pool);
            session_fail(broker, session, 0, FAULT_OVERLOADED,
                         "the broker is at its memory limit, and this client took the most");
        }
    }
}

static void run_timers(struct broker *broker)
{
    struct timer *timer;
    while ((timer = timers_pop(&broker->hold_timers, broker->now)) != NULL)
        hold_on_timer(broker, timer);
    for (int i = 0; i < TIMERS_A_PASS; i++) {
        if ((timer = timers_pop(&broker->session_timers, broker->now)) == NULL)
            break;
        session_on_timer(broker, CONTAINER_OF(timer, struct session, timer));
    }
    roster_expire(&broker->roster, broker->now, TIMERS_A_PASS);
    local_expire(broker, TIMERS_A_PASS);
}

/* Returns when to look again. */
static instant tidy(struct broker *broker)
{
    if (broker->pool.spare_bytes == 0)
        return NEVER;
    if (broker->now < after_ms(broker->last_busy, QUIET_MS))
        return after_ms(broker->last_busy, QUIET_MS);
    bool much = broker->pool.spare_bytes >= WORTH_TRIMMING;
    crier_pool_trim(&broker->pool);
    crier_buffer_free(&broker->frame);
    crier_buffer_free(&broker->message);
    if (much)
        malloc_trim(0); /* By itself, glibc returns only the top of its heap. */
    return NEVER;
}

instant broker_settle(struct broker *broker)
{
    run_timers(broker);
    for (;;) {
        shed_memory(broker);
        struct link *link = TAILQ_FIRST(&broker->ready);
        if (link == NULL)
            break;
        link_serve(broker, link);
    }
    instant next = earlier(journal_settle(broker), tidy(broker));
    next = earlier(next, timers_next(&broker->session_timers));
    next = earlier(next, timers_next(&broker->hold_timers));
    next = earlier(next, timers_next(&broker->roster.grave_timers));
    return earlier(next, timers_next(&broker->cache.expiries));
}

struct figures broker_figures(const struct broker *broker)
{
    return (struct figures){
        .total = broker->total,
        .uptime_ms = (broker->clock() - broker->started) / 1000,
        .clients = broker->roster.live_count,
        .subscriptions = broker->router.subscription_count,
        .topics = broker->router.topics.by_hash.count,
        .cached = broker->cache.count + broker->backplane_cached,
        .cache_bytes = broker->cache.bytes + broker->backplane_cache_bytes,
        .memory_bytes = broker_memory(broker),
        .disk = broker->journal.health,
        .backplane = broker->backplane_health,
    };
}
