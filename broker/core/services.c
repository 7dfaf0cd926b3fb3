/*
 * services.c - the functions of backend.h: what the core does for a back end or a disk.
 */
#include "broker/core/routing/deliver.h"
#include "broker/core/routing/remote_calls.h"
#include "broker/core/routing/watches.h"
#include "broker/core/scheduler.h"
#include "broker/core/session/memory.h"
#include "broker/core/session/outbox.h"
#include "broker/core/session/registry.h"

enum {
    MAX_BACKEND_OUTPUT = 1 << 20
};

void broker_set_backend(struct broker *broker, struct backend *backend)
{
    broker->router.backend = backend != NULL ? backend : &broker->cache.backend;
}

void broker_begin_turn(struct broker *broker)
{
    scheduler_begin_turn(broker);
    broker->backend_output = 0;
}

bool broker_turn_is_over(const struct broker *broker)
{
    return !session_has_work_left(&broker->all) || session_memory_is_over(&broker->all) ||
           broker->all.bulk_left < broker->backend_waits_for;
}

struct session_facts broker_describe_session(const struct broker *broker,
                                             struct reply_handle handle)
{
    const struct router *router = &broker->router;
    const struct session *session = handle.session;
    const struct will *will = session_will(session);
    return (struct session_facts){
        .has_ended = session->state == SESSION_ENDED,
        .is_kicked = session->extras != NULL && session->extras->is_kicked,
        .has_live_will =
            will != NULL && (!will->is_cached || routing_is_local(router, will->message.topic)),
    };
}

instant broker_clock(const struct broker *broker)
{
    return broker->desc.clock();
}

void broker_random(const struct broker *broker, void *out, size_t size)
{
    broker->desc.random(out, size);
}

/* Like any heavy sender, a back end that has queued much waits for those receivers' turns. */
static size_t deliver_live(struct broker *broker, struct session *sender,
                           const struct message_batch *batch)
{
    struct router *router = &broker->router;
    size_t receivers =
        routing_deliver(router, sender, batch, routing_open_topic(&router->topics, batch->topic));
    broker->backend_output += receivers * batch->frames.size;
    if (broker->backend_output >= MAX_BACKEND_OUTPUT) {
        broker->backend_output = 0;
        broker->backend_waits_for = broker->all.bulk_joined;
    }
    return receivers;
}

size_t broker_deliver_batch(struct broker *broker, const struct message_batch *batch)
{
    return deliver_live(broker, NULL, batch);
}

size_t broker_deliver_announced(struct broker *broker, struct reply_handle from,
                                const struct cached_message *message)
{
    struct message_batch batch = routing_build_message(&broker->router, CRIER_OP_DISPATCH, message);
    return deliver_live(broker, from.session, &batch);
}

size_t broker_deliver_pulled(struct broker *broker, struct reply_handle from,
                             const struct cached_message *message)
{
    return routing_deliver_pulled(&broker->router, from.session, message);
}

void broker_deliver_change(struct broker *broker, const struct cached_message *message)
{
    routing_deliver_change(&broker->router, message);
}

void broker_dispatch(struct broker *broker, struct reply_handle from, struct span topic,
                     struct span args, struct span sender)
{
    routing_dispatch_one(&broker->router, from, topic, args, sender);
}

static bool relies_on_backend(const struct router *router, const struct session *session)
{
    if (session->extras != NULL && session->extras->owns_shared_entries)
        return true;
    struct index_node *node = index_first(&session->subscriptions);
    while (node != NULL && routing_is_local(router, node->name))
        node = index_next(node);
    struct watch *watch = routing_next_watch(session, NULL);
    while (watch != NULL && routing_is_local(router, routing_watch_pattern(watch)))
        watch = routing_next_watch(session, watch);
    return node != NULL || watch != NULL;
}

void broker_report_gap(struct broker *broker)
{
    for (struct session *session = session_first(&broker->all); session != NULL;
         session = session_next(session)) {
        if (session->state == SESSION_LIVE && relies_on_backend(&broker->router, session))
            session_queue_unknown_gap(session);
    }
}

bool broker_add_remote_pattern(struct broker *broker, struct span pattern)
{
    return routing_add_remote_pattern(&broker->calls.workers, pattern);
}

void broker_remove_remote_pattern(struct broker *broker, struct span pattern)
{
    routing_remove_remote_pattern(&broker->calls.workers, pattern);
}

void broker_on_patterns_checked(struct broker *broker)
{
    broker->calls.checks_done = broker->calls.checks_begun;
}

bool broker_take_call(struct broker *broker, const struct remote_call *call)
{
    return routing_take_remote_call(&broker->calls, call);
}

void broker_await_capacity(struct broker *broker, struct span pattern)
{
    routing_await_capacity(&broker->calls.workers, pattern);
}

void broker_end_call(struct broker *broker, const struct call_outcome *outcome)
{
    routing_end_sent_call(&broker->calls, outcome);
}

bool broker_recall_call(struct broker *broker, uint64_t peer)
{
    return routing_recall_sent_call(&broker->calls, peer);
}

void broker_load_version_floor(struct broker *broker, uint64_t version_floor)
{
    cache_raise_version_floor(&broker->cache.journal, version_floor);
}

bool broker_load_row(struct broker *broker, const struct disk_row *row)
{
    return cache_load_row(&broker->cache, row);
}

bool broker_set_disk(struct broker *broker, struct disk *disk)
{
    return cache_set_disk(&broker->cache.journal, disk);
}

void broker_on_written(struct broker *broker, const char *problem)
{
    scheduler_begin_turn(broker);
    cache_on_written(&broker->cache.journal, problem);
}

bool broker_save_now(struct broker *broker, bool retry)
{
    struct journal *journal = &broker->cache.journal;
    journal->retry_at = retry ? 0 : NEVER;
    journal->is_growing = false;
    cache_flush_journal(journal);
    return journal->is_writing;
}
