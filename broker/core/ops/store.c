/*
 * store.c - CACHE and PULL, which the back end carries out.
 */
#include "broker/core/ops/store.h"

#include "broker/core/session/registry.h"

/* Finding a topic in a large cache takes some twenty cache misses. */
enum {
    WORK_OF_LOOKUP = 2 * WORK_OF_UPDATE
};

void ops_cache(struct request *request)
{
    struct router *router = &request->broker->router;
    struct session *session = request->handle.session;
    struct store_request store;
    if (!ops_take_store_request(&store, request, false) ||
        !ops_check_right(request, RIGHT_CACHE, store.topic))
        return;
    if (store.is_owned && session_open_extras(session) == NULL) {
        broker_refuse_for_memory(request->handle);
        return;
    }
    struct backend *backend = routing_backend_of(router, store.topic);
    if (store.is_owned && backend != router->local_backend)
        session->extras->owns_shared_entries = true;
    store.sender = session_sender(session);
    backend->store(backend, request->handle, &store);
    session_spend_work(&request->broker->all, WORK_OF_LOOKUP);
}

void ops_pull(struct request *request)
{
    struct router *router = &request->broker->router;
    struct pull_request pull = {.if_version = ANY_VERSION};
    const struct option_spec options[] = {
        {"keep", .flag = &pull.keep},
        {"quiet", .flag = &pull.quiet},
        {"if_version", .number = &pull.if_version, .max = MAX_VERSION},
        {"meta", .flag = &pull.with_meta},
        {0},
    };
    if (!ops_take_topic(&pull.topic, request) || !ops_take_options(request, options) ||
        !ops_check_right(request, RIGHT_READ, pull.topic))
        return;
    struct backend *backend = routing_backend_of(router, pull.topic);
    bool is_plain_read = pull.keep && pull.quiet;
    if (is_plain_read || ops_check_right(request, RIGHT_TAKE, pull.topic))
        backend->pull(backend, request->handle, &pull);
    session_spend_work(&request->broker->all, WORK_OF_LOOKUP);
}
