/*
 * subscribe.c - the calls that add and remove handlers.
 */
#include "client/lib/api/events.h"
#include "client/lib/session/events.h"
#include "client/lib/session/outbox.h"
#include "client/lib/session/updates.h"
#include "client/lib/session/watches.h"
#include "client/lib/session/worker.h"

static crier_handle add_handler(crier *client, const char *pattern, crier_handler_fn *handler,
                                void *owner, unsigned history, unsigned flags)
{
    const unsigned known = CRIER_REPLAY | CRIER_LATEST | CRIER_ONCE | CRIER_META;
    handler = CRIER_OR_EVENT(client, handler, crier_queue_message);
    if (client == NULL || pattern == NULL || handler == NULL || (flags & ~known) != 0)
        return CRIER_EINVAL;
    if (crier_pattern_check(span_of(pattern)) != NULL)
        return CRIER_ETOPIC;
    struct crier_engine *engine = &client->engine;
    if (engine->is_closing)
        return CRIER_ECLOSED;
    if ((flags & CRIER_META) &&
        crier_check_available(engine, CRIER_FEATURE_META) == CRIER_EOLDBROKER)
        return CRIER_EOLDBROKER;
    if (crier_handlers_count(&engine->handlers) >= CRIER_MAX_HANDLERS)
        return CRIER_EFULL;
    if (!crier_delivery_reserve(&engine->delivery))
        return CRIER_ENOMEM;
    if (handler == crier_queue_message && (flags & CRIER_ONCE))
        flags ^= CRIER_ONCE | CRIER_ONCE_TAKEN;
    return crier_handler_add(&engine->handlers, span_of(pattern), handler, owner, flags, history);
}

crier_handle crier_subscribe(crier *client, const char *pattern, crier_handler_fn *handler,
                             void *owner, unsigned flags)
{
    return add_handler(client, pattern, handler, owner, 0, flags);
}

crier_handle crier_subscribe_history(crier *client, const char *pattern, crier_handler_fn *handler,
                                     void *owner, unsigned history, unsigned flags)
{
    if (history < 1 || history > CRIER_MAX_HISTORY)
        return CRIER_EINVAL;
    return add_handler(client, pattern, handler, owner, history, flags | CRIER_REPLAY | CRIER_META);
}

/* Returns false if `handler` is NULL. */
static bool remove_handler(crier *client, struct crier_handler *handler)
{
    if (handler == NULL)
        return false;
    crier_handler_remove(&client->engine.handlers, handler);
    if (!client->is_polling)
        crier_handlers_free_removed(&client->engine.handlers);
    return true;
}

int crier_unsubscribe(crier *client, crier_handle handle)
{
    if (client == NULL)
        return CRIER_EINVAL;
    return remove_handler(client, crier_handler_by_handle(&client->engine.handlers, handle));
}

int crier_unsubscribe_pattern(crier *client, const char *pattern)
{
    if (client == NULL || pattern == NULL)
        return CRIER_EINVAL;
    struct span text = span_of(pattern);
    if (crier_pattern_check(text) != NULL)
        return CRIER_ETOPIC;
    int count = 0;
    while (remove_handler(client, crier_handler_by_pattern(&client->engine.handlers, text)))
        count++;
    return count;
}

int crier_unsubscribe_owner(crier *client, const void *owner)
{
    if (client == NULL)
        return CRIER_EINVAL;
    struct crier_engine *engine = &client->engine;
    int count = crier_requests_remove_owner(&engine->requests, owner) +
                crier_events_remove_owner(&engine->events, owner) +
                crier_services_remove_owner(engine, owner) +
                crier_watches_remove_owner(engine, owner) +
                crier_updates_remove_owner(&engine->updates, owner);
    while (remove_handler(client, crier_handler_by_owner(&client->engine.handlers, owner)))
        count++;
    return count;
}
