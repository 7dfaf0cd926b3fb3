/*
 * rights.c - giving a live session another login, and taking away what that does not allow.
 */
#include "broker/core/ops/rights.h"

#include "broker/core/cache/split.h"
#include "broker/core/routing/watches.h"
#include "broker/core/session/hold.h"
#include "broker/core/session/lifecycle.h"
#include "broker/core/session/outbox.h"
#include "broker/core/session/registry.h"
#include "broker/core/session/reply.h"
#include "proto/pack.h"
#include "proto/text.h"
#include "proto/topic.h"

#include <stdio.h>

enum {
    CAUSE_SIZE = CRIER_MAX_NAME + CRIER_MAX_TOPIC + 80
};

/* Tell the client what it has lost. It is named by its pattern, or by its id if it is a watch. */
static void report_loss(struct session *session, const char *what, enum right right,
                        struct span pattern, uint32_t watch_id)
{
    char cause[CAUSE_SIZE];
    snprintf(cause, sizeof(cause), "user %s may no longer %s %.*s, so its %s has ended",
             session->user->name, auth_right_name(right), SPAN_ARG(pattern),
             strcmp(what, "subscribe") == 0 ? "subscription"
             : strcmp(what, "serve") == 0   ? "service"
                                            : what);
    struct crier_buffer *error = session_begin_revocation(session, what, cause);
    if (watch_id != 0)
        crier_pack_uint(error, watch_id);
    else
        crier_pack_str(error, pattern);
    session_queue_reply(session, crier_frame_end(error));
}

/* Here and below, a request that is still to be answered is refused by its own job instead. */
static void drop_forbidden_subscriptions(struct router *router, struct session *session)
{
    for (struct index_node *node = index_first(&session->subscriptions), *next; node != NULL;
         node = next) {
        next = index_next(node);
        if (auth_allows(session->user, RIGHT_READ, node->name))
            continue;
        struct subscription *subscription = CONTAINER_OF(node, struct subscription, by_pattern);
        if (!subscription->options.awaits_snapshot)
            report_loss(session, "subscribe", RIGHT_READ, node->name, 0);
        routing_unsubscribe(router, subscription);
    }
}

static void drop_forbidden_watches(struct router *router, struct session *session)
{
    for (struct watch *watch = routing_next_watch(session, NULL), *next; watch; watch = next) {
        next = routing_next_watch(session, watch);
        if (auth_allows(session->user, RIGHT_READ, routing_watch_pattern(watch)))
            continue;
        if (!watch->awaits_snapshot)
            report_loss(session, "watch", RIGHT_READ, routing_watch_pattern(watch), watch->id);
        routing_unwatch(router, watch);
    }
}

static void drop_forbidden_services(struct workers *workers, struct session *session)
{
    for (struct service *service = routing_service_after(session, span_of("")), *next;
         service != NULL; service = next) {
        struct span pattern = service->by_pattern.name;
        next = routing_service_after(session, pattern);
        if (auth_allows(session->user, RIGHT_SERVE, pattern))
            continue;
        if (service->concurrency > 0)
            report_loss(session, "serve", RIGHT_SERVE, pattern, 0);
        routing_unserve(workers, service);
    }
}

static void drop_forbidden_will(struct session *session)
{
    const struct will *will = session_will(session);
    enum right right = will != NULL && will->is_cached ? RIGHT_CACHE : RIGHT_DISPATCH;
    if (will == NULL || auth_allows(session->user, right, will->message.topic))
        return;
    report_loss(session, "will", right, will->message.topic, 0);
    session_forget_will(session);
}

/* Having no rules matches nothing: a restored session has none, since its rules were not saved. */
static bool have_same_rules(const struct user_desc *a, const struct user_desc *b)
{
    bool has_rules = false;
    for (enum right right = 0; right < RIGHT_COUNT; right++) {
        if (a == NULL || b == NULL || !span_equal(a->rules[right], b->rules[right]))
            return false;
        has_rules |= a->rules[right].size > 0;
    }
    return has_rules;
}

void ops_change_login(struct broker *broker, struct session *session, struct login *login)
{
    bool may_shrink = login != NULL && !have_same_rules(session->user, &login->user);
    session_set_login(session, login);
    session_apply_login(session, &broker->desc);
    if (!session_may_hold(session))
        session_release_senders(session);
    if (!may_shrink)
        return;
    session_spend_work(&broker->all, (size_t)session->pattern_count * WORK_OF_UPDATE);
    drop_forbidden_subscriptions(&broker->router, session);
    drop_forbidden_watches(&broker->router, session);
    drop_forbidden_services(&broker->calls.workers, session);
    drop_forbidden_will(session);
    cache_remove_owned(&broker->router, session);
}

bool ops_may_read_all(const struct user_desc *user, const struct session *session)
{
    struct index_node *node = index_first(&session->subscriptions);
    while (node != NULL && auth_allows(user, RIGHT_READ, node->name))
        node = index_next(node);
    struct watch *watch = routing_next_watch(session, NULL);
    while (watch != NULL && auth_allows(user, RIGHT_READ, routing_watch_pattern(watch)))
        watch = routing_next_watch(session, watch);
    return node == NULL && watch == NULL;
}

void ops_auth(struct request *request)
{
    struct broker *broker = request->broker;
    struct session *session = request->handle.session;
    struct span token;
    struct login *login;
    if (!ops_take_text(&token, request, "token") || !ops_log_in(&login, request, token))
        return;
    if (login != NULL && strcmp(login->user.name, session->user->name) != 0) {
        broker_refuse(request->handle, CRIER_CODE_DENIED,
                      "the token is another user's, and this session belongs to %s",
                      session->user->name);
        auth_release_login(login);
        return;
    }
    ops_change_login(broker, session, login);
    broker_reply_nil(request->handle);
}

static void check_session(struct broker *broker, struct session *session)
{
    struct auth_failure failure = {CRIER_CODE_DENIED, "this broker now asks for a token"};
    struct login *login = broker->users != NULL && session->user != NULL
                              ? auth_log_in_again(broker->users, session_login(session), &failure)
                              : NULL;
    if (login != NULL || broker->users == NULL) {
        ops_change_login(broker, session, login);
    } else {
        session_forget_will(session); /* A will is a write, and this client may no longer write. */
        session_fail(session, 0, failure.code, failure.cause);
    }
}

void ops_apply_users(struct broker *broker)
{
    for (struct session *session = session_first(&broker->all); session != NULL;
         session = session_next(session)) {
        if (session->state == SESSION_LIVE)
            check_session(broker, session);
    }
}
