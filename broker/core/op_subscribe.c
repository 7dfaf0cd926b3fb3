/*
 * op_subscribe.c - SUBSCRIBE and UNSUBSCRIBE.
 */
#include "broker/core/ops.h"
#include "broker/core/outbox.h"
#include "broker/core/subscribe.h"

static struct subscription *add(struct ticket ticket, struct span pattern)
{
    uint32_t limit = ticket.broker->limits.max_subscriptions;
    if (ticket.session->subscription_count >= limit) {
        refuse(ticket, FAULT_FULL, "this client is at its limit of %u subscriptions", limit);
        return NULL;
    }
    struct subscription *subscription = subscribe_add(ticket.broker, ticket.session, pattern);
    if (subscription == NULL)
        refuse_for_memory(ticket);
    return subscription;
}

void op_subscribe(struct request *request)
{
    struct ticket ticket = request->ticket;
    struct subscribe_request wish = {0};
    bool latest = false;
    const struct option_spec options[] = {
        {"replay", .flag = &wish.replay},
        {"latest", .flag = &latest},
        {0},
    };
    if (!take_pattern(&wish.pattern, request) || !take_options(request, options) ||
        !check_may_read(request, wish.pattern))
        return;
    if (wish.replay && ticket.id == 0) {
        refuse(ticket, FAULT_BAD_REQUEST, "SUBSCRIBE: a replay needs an id, to mark its messages");
        return;
    }

    struct subscription *subscription = router_find(ticket.session, wish.pattern);
    wish.was_subscribed = subscription != NULL;
    if (subscription == NULL && (subscription = add(ticket, wish.pattern)) == NULL)
        return;
    wish.was_latest = subscription->latest;
    outbox_catch_up(ticket.broker, ticket.session);
    router_set_latest(&ticket.broker->router, subscription, latest);
    ticket.broker->backend->subscribe(ticket, &wish);
}

void op_unsubscribe(struct request *request)
{
    struct ticket ticket = request->ticket;
    struct span pattern;
    if (!take_pattern(&pattern, request))
        return;
    struct subscription *subscription = router_find(ticket.session, pattern);
    if (subscription == NULL) {
        refuse(ticket, FAULT_NOT_FOUND, "there is no subscription to %.*s", SPAN_ARG(pattern));
        return;
    }
    subscribe_remove(ticket.broker, subscription);
    reply_nil(ticket);
}
