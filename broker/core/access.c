/*
 * access.c - changing the users of a running broker.
 */
#include "broker/core/access.h"

#include "broker/core/broker.h"
#include "broker/core/hold.h"
#include "broker/core/profile.h"
#include "broker/core/subscribe.h"

/* Who the session is among the new users: the same name, with the same token. Or NULL. */
static const struct user *successor(const struct users *users, const struct user *user)
{
    if (users == NULL || user == NULL)
        return NULL;
    const struct user *found = users_find_by_digest(users, &user->digest);
    return found != NULL && strcmp(found->name, user->name) == 0 ? found : NULL;
}

static void drop_forbidden_subscriptions(struct broker *broker, struct session *session)
{
    for (struct index_node *node = index_first(&session->subscriptions), *next; node != NULL;
         node = next) {
        next = index_next(node);
        if (user_may_read(session->user, node->name))
            continue;
        refuse((struct ticket){broker, session, 0}, FAULT_DENIED,
               "user %s may no longer read %.*s: the subscription has ended", session->user->name,
               SPAN_ARG(node->name));
        subscribe_remove(broker, CONTAINER_OF(node, struct subscription, by_pattern));
    }
}

static void drop_forbidden_will(struct broker *broker, struct session *session)
{
    const struct profile *profile = session->profile;
    if (profile == NULL || !profile->has_will ||
        user_may_write(session->user, profile->will.message.topic))
        return;
    refuse((struct ticket){broker, session, 0}, FAULT_DENIED,
           "user %s may no longer write %.*s: the will is dropped", session->user->name,
           SPAN_ARG(profile->will.message.topic));
    session_forget_will(session);
}

static void reassess(struct broker *broker, struct session *session)
{
    const struct user *user = successor(broker->users, session->user);
    if (user == NULL && broker->users != NULL) {
        /* A will is a write, and this client may no longer write. */
        session_forget_will(session);
        session_fail(broker, session, 0, FAULT_DENIED, "this client's token is no longer valid");
        return;
    }
    session->user = user;
    drop_forbidden_subscriptions(broker, session);
    drop_forbidden_will(broker, session);
    if (!hold_is_possible(broker, session))
        hold_release(broker, session);
}

void broker_set_users(struct broker *broker, struct users *users)
{
    struct users *earlier_users = broker->users;
    broker_tick(broker);
    broker->users = users;
    for (struct session *session = roster_first(&broker->roster), *next; session != NULL;
         session = next) {
        next = roster_next(session);
        if (session->state == SESSION_LIVE)
            reassess(broker, session);
    }
    users_free(earlier_users);
}
