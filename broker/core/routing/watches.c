/*
 * watches.c - clients that mirror the cache under a pattern.
 *
 * The frames of one change differ only in the watch's id, so each is a head of its own followed by
 * a body that they all share.
 */
#include "broker/core/routing/watches.h"

#include "broker/core/session/memory.h"
#include "broker/core/session/outbox.h"
#include "broker/core/session/registry.h"
#include "broker/core/session/reply.h"
#include "proto/pack.h"

/* These are all the watches of one pattern. */
struct watched {
    struct pattern_group group;
    LIST_HEAD(, watch) watches;
};

struct watch *routing_find_watch(const struct session *session, uint32_t id)
{
    if (session->extras == NULL)
        return NULL;
    struct index_node *node = index_find(&session->extras->watches, SPAN_OF_OBJECT(&id));
    return CONTAINER_OR_NULL(node, struct watch, by_id);
}

struct watch *routing_next_watch(const struct session *session, struct watch *watch)
{
    if (session->extras == NULL)
        return NULL;
    struct index_node *node =
        watch != NULL ? index_next(&watch->by_id) : index_first(&session->extras->watches);
    return CONTAINER_OR_NULL(node, struct watch, by_id);
}

struct span routing_watch_pattern(const struct watch *watch)
{
    return routing_group_pattern(&watch->watched->group);
}

static struct watch *add_watch(struct router *router, struct reply_handle handle,
                               struct span pattern)
{
    struct session *session = handle.session;
    struct watch *watch = session_allocate(router->all, sizeof(*watch));
    struct watched *watched =
        watch != NULL && session_open_extras(session) != NULL
            ? routing_open_group(router->all, &router->watches, pattern, sizeof(*watched))
            : NULL;
    if (watched == NULL) {
        session_deallocate(router->all, watch, sizeof(*watch));
        return NULL;
    }
    *watch = (struct watch){.id = handle.id, .watched = watched, .session = session};
    LIST_INSERT_HEAD(&watched->watches, watch, in_list);
    index_add(&session->extras->watches, &watch->by_id, SPAN_OF_OBJECT(&watch->id));
    session->extras->watch_count++;
    routing_count_pattern(&router->patterns, session, pattern, 1);
    return watch;
}

static void remove_watch(struct router *router, struct watch *watch)
{
    struct watched *watched = watch->watched;
    routing_count_pattern(&router->patterns, watch->session, routing_watch_pattern(watch), -1);
    watch->session->extras->watch_count--;
    index_remove(&watch->session->extras->watches, &watch->by_id);
    LIST_REMOVE(watch, in_list);
    session_deallocate(router->all, watch, sizeof(*watch));
    if (!LIST_EMPTY(&watched->watches))
        return;
    routing_remove_group(router->all, &router->watches, &watched->group);
    session_deallocate(router->all, watched, sizeof(*watched));
}

struct watch *routing_watch(struct router *router, struct reply_handle handle, struct span pattern)
{
    const struct session_extras *extras = handle.session->extras;
    if (extras != NULL && extras->watch_count >= MAX_WATCHES_OF_CLIENT) {
        broker_refuse(handle, CRIER_CODE_FULL, "this client is at its limit of %d watches",
                      MAX_WATCHES_OF_CLIENT);
        return NULL;
    }
    if (!routing_admit_pattern(&router->patterns, handle, pattern))
        return NULL;
    struct backend *backend = routing_backend_of(router, pattern);
    struct watch *watch = add_watch(router, handle, pattern);
    if (watch != NULL && (backend->add_interest == NULL ||
                          backend->add_interest(backend, INTEREST_CHANGES, pattern)))
        return watch;
    if (watch != NULL)
        remove_watch(router, watch);
    broker_refuse_for_memory(handle);
    return NULL;
}

void routing_unwatch(struct router *router, struct watch *watch)
{
    struct backend *backend = routing_backend_of(router, routing_watch_pattern(watch));
    if (backend->remove_interest != NULL)
        backend->remove_interest(backend, INTEREST_CHANGES, routing_watch_pattern(watch));
    remove_watch(router, watch);
}

struct change_delivery {
    struct router *router;
    const struct cached_message *message;
    bool has_body;            /* The body is built when the first watch needs it. */
    struct crier_chunk *body; /* This stays NULL if memory is short. */
    uint8_t key[CRIER_MAX_TOPIC + 1 + sizeof(uint32_t)];
};

static void build_body(struct change_delivery *delivery)
{
    const struct cached_message *message = delivery->message;
    struct crier_buffer *body = &delivery->router->stamped;
    crier_buffer_clear(body);
    crier_pack_str(body, message->topic);
    if (message->args.size > 0) {
        crier_buffer_append(body, message->args);
        session_pack_stamp(body, &message->stamp, 0);
    } else {
        crier_pack_nil(body);
    }
    if (!body->failed)
        delivery->body = crier_chunk_copy(&delivery->router->all->pool, crier_buffer_span(body));
    delivery->key[span_copy(delivery->key, message->topic).size] = '\0';
    delivery->has_body = true;
}

static void deliver_to_watch(struct change_delivery *delivery, const struct watch *watch)
{
    const struct cached_message *message = delivery->message;
    if (!delivery->has_body)
        build_body(delivery);

    uint8_t space[2 * MAX_FRAME_HEAD];
    struct crier_buffer head = {.data = space, .capacity = sizeof(space)};
    crier_frame_begin(&head, CRIER_OP_WATCH, watch->id, message->args.size > 0 ? 3 : 2);
    size_t key_size = message->topic.size + 1;
    key_size += span_copy(delivery->key + key_size, SPAN_OF_OBJECT(&watch->id)).size;
    session_queue_change(watch->session, (struct span){delivery->key, key_size},
                         crier_frame_end_head(&head, delivery->body ? delivery->body->size : 0),
                         delivery->body);
}

static void deliver_to_group(void *watched, void *context)
{
    struct change_delivery *delivery = context;
    const struct watch *watch;
    LIST_FOREACH (watch, &((struct watched *)watched)->watches, in_list) {
        session_spend_work(delivery->router->all, 4);
        if (watch->session->state == SESSION_LIVE &&
            !(watch->awaits_snapshot &&
              session_has_yet_to_reach(watch->session, delivery->message->topic)))
            deliver_to_watch(delivery, watch);
    }
}

void routing_deliver_change(struct router *router, const struct cached_message *message)
{
    if (router->watches.root == NULL)
        return;
    struct change_delivery delivery = {.router = router, .message = message};
    routing_match(router->all, &router->watches, message->topic, deliver_to_group, &delivery);
    crier_chunk_release(&router->all->pool, delivery.body);
}
