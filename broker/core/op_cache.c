/*
 * op_cache.c - CACHE and PULL, which the back end carries out.
 */
#include "broker/core/broker.h"
#include "broker/core/ops.h"

void op_cache(struct request *request)
{
    struct store_request store;
    if (take_store_request(&store, request))
        request->ticket.broker->backend->store(request->ticket, &store);
}

void op_pull(struct request *request)
{
    struct pull_request pull = {0};
    const struct option_spec options[] = {
        {"keep", .flag = &pull.keep},
        {"quiet", .flag = &pull.quiet},
        {0},
    };
    if (!take_topic(&pull.topic, request) || !take_options(request, options) ||
        !check_may_read(request, pull.topic))
        return;
    bool plain_read = pull.keep && pull.quiet;
    if (plain_read || check_may_write(request, pull.topic))
        request->ticket.broker->backend->pull(request->ticket, &pull);
}
