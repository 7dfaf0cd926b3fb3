/*
 * watch.c - the calls that start, read and end a watch.
 */
#include "client/lib/api/events.h"
#include "client/lib/session/outbox.h"
#include "client/lib/session/watches.h"

crier_handle crier_watch(crier *client, const char *pattern, crier_watch_fn *on_event, void *owner)
{
    if (client == NULL || pattern == NULL)
        return CRIER_EINVAL;
    if (crier_pattern_check(span_of(pattern)) != NULL)
        return CRIER_ETOPIC;
    struct crier_watch *watch;
    int rc = crier_check_available(&client->engine, CRIER_FEATURE_WATCH);
    if (rc == 0)
        rc = crier_watch_add(&watch, &client->engine, span_of(pattern), owner);
    if (rc != 0)
        return rc;
    watch->on_event = CRIER_OR_EVENT(client, on_event, crier_queue_change);
    return watch->handle;
}

/* Returns NULL for a stale handle, and for a watch that the library keeps for itself. */
static struct crier_watch *find_watch(const crier *client, crier_handle handle)
{
    struct crier_watch *watch =
        client != NULL ? crier_watch_find(&client->engine.watches, handle) : NULL;
    return watch != NULL && watch->on_own_event == NULL ? watch : NULL;
}

int crier_unwatch(crier *client, crier_handle watch)
{
    struct crier_watch *found = find_watch(client, watch);
    if (found == NULL)
        return client != NULL ? 0 : CRIER_EINVAL;
    crier_watch_remove(&client->engine, found);
    return 1;
}

int crier_watch_state(const crier *client, crier_handle watch)
{
    const struct crier_watch *found = find_watch(client, watch);
    if (found == NULL)
        return CRIER_ENOTFOUND;
    return found->state == 0 && !crier_is_connected(client) ? CRIER_MORE : found->state;
}

size_t crier_watch_count(const crier *client, crier_handle watch)
{
    const struct crier_watch *found = find_watch(client, watch);
    return found != NULL ? found->mirror.by_topic.count : 0;
}

const crier_message *crier_watch_get(const crier *client, crier_handle watch, const char *topic)
{
    const struct crier_watch *found = find_watch(client, watch);
    return found != NULL && topic != NULL ? crier_mirror_find(&found->mirror, span_of(topic))
                                          : NULL;
}

const crier_message *crier_watch_next(const crier *client, crier_handle watch,
                                      const crier_message *previous)
{
    const struct crier_watch *found = find_watch(client, watch);
    return found != NULL ? crier_mirror_next(&found->mirror, previous) : NULL;
}
