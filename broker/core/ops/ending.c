/*
 * ending.c - what is left to do after a session has ended.
 *
 * A session may have 100,000 subscriptions, and as many sessions may end at once, so this is done
 * in slices. Meanwhile the router passes over the sessions that have ended.
 */
#include "broker/core/ops/ending.h"

#include "broker/core/cache/split.h"
#include "broker/core/ops/takeover.h"
#include "broker/core/routing/deliver.h"
#include "broker/core/routing/watches.h"
#include "broker/core/session/latest.h"
#include "broker/core/session/registry.h"

static void send_will(struct router *router, struct session *session)
{
    const struct will *will = session_will(session);
    if (will == NULL)
        return;
    struct reply_handle handle = {session, 0};
    struct backend *backend = routing_backend_of(router, will->message.topic);
    if (will->is_cached)
        backend->store(backend, handle, &will->message);
    else if (backend->dispatch_will != NULL)
        backend->dispatch_will(backend, handle, &will->message);
    else
        routing_dispatch_one(router, handle, will->message.topic, will->message.args,
                             will->message.sender);
    session_forget_will(session);
    session_spend_work(router->all, 2 * WORK_OF_UPDATE);
}

/* Do the part that other clients see. Returns false if it has to go on later. */
static bool say_farewell(struct broker *broker, struct session *session)
{
    struct session_extras *extras = session->extras;
    if (extras->ending_delays > 0 || !cache_remove_owned(&broker->router, session))
        return false;
    extras->owns_shared_entries = false;
    send_will(&broker->router, session);
    if (extras->ending_delays > 0)
        return false;
    ops_pass_key_on(broker->router.backend, session);
    return routing_leave_calls(&broker->calls, session);
}

/* Returns false if the turn ended first. */
static bool free_what_it_had(struct router *router, struct session *session)
{
    while (session->pattern_count > 0 || session->latest != NULL) {
        if (!session_has_work_left(router->all))
            return false;
        struct watch *watch = routing_next_watch(session, NULL);
        if (session->latest != NULL)
            session_remove_latest(session, session_oldest_latest(session));
        else if (watch != NULL)
            routing_unwatch(router, watch);
        else
            routing_unsubscribe(router, routing_first_subscription(session));
        session_spend_work(router->all, WORK_OF_UPDATE / 2);
    }
    return true;
}

void ops_finish_ended_sessions(struct broker *broker)
{
    struct sessions *all = &broker->all;
    struct session *session;
    while (session_has_work_left(all) && (session = STAILQ_FIRST(&all->ended)) != NULL) {
        STAILQ_REMOVE_HEAD(&all->ended, in_ended);
        session_spend_work(all, WORK_OF_UPDATE);
        if ((session->extras == NULL || say_farewell(broker, session)) &&
            free_what_it_had(&broker->router, session))
            broker_release_handle((struct reply_handle){session, 0});
        else if (session->extras != NULL && session->extras->ending_delays > 0)
            session->extras->is_out_of_queue = true;
        else
            STAILQ_INSERT_TAIL(&all->ended, session, in_ended);
    }
}
