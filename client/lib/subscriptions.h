/*
 * subscriptions.h - the program's handlers, and what the broker has yet to be told of them.
 *
 * Adding or removing a handler queues no frame. It notes a change, with a mark: how many bytes of
 * messages must go out first. So order is kept, removal cannot fail, a full queue does not stop a
 * game from subscribing, and handlers that come and go while there is no broker leave nothing.
 */
#ifndef CRIER_LIB_SUBSCRIPTIONS_H
#define CRIER_LIB_SUBSCRIPTIONS_H

#include "client/lib/patterns.h"

#include <crier/crier.h>
#include <sys/queue.h>

enum {
    CRIER_MAX_HANDLERS = 1 << 20
};

struct crier_change {
    struct crier_subscription *subscription; /* NULL unless the change is waiting. */
    crier_handle replay_for;                 /* Or 0. */
    uint64_t mark;
    TAILQ_ENTRY(crier_change) link;
};

struct crier_handler {
    crier_handler_fn *run; /* NULL once it is removed. */
    void *owner;
    crier_handle handle;
    unsigned flags;
    struct crier_subscription *subscription;
    struct crier_owner *group;
    struct crier_change replay;
    TAILQ_ENTRY(crier_handler) of_subscription;
    LIST_ENTRY(crier_handler) of_owner; /* Once it is removed: of the `removed` list. */
    UT_hash_handle hh;
};

/* A pattern, and its handlers from oldest to newest. With none, it waits for its UNSUBSCRIBE. */
struct crier_subscription {
    TAILQ_HEAD(crier_handler_list, crier_handler) handlers;
    size_t count, latest_count;
    bool told;        /* This session was sent a SUBSCRIBE, */
    bool told_latest; /* with this option, */
    bool refused;     /* and the broker said no. */
    struct crier_change change;
    struct crier_pattern_node *node;
    LIST_ENTRY(crier_subscription) link;
    char pattern[];
};

struct crier_subscriptions {
    struct crier_patterns patterns;
    LIST_HEAD(, crier_subscription) all;
    TAILQ_HEAD(, crier_change) changes; /* In the order of their marks. */
    struct crier_handler *by_handle;
    struct crier_owner *by_owner;
    LIST_HEAD(, crier_handler) removed; /* Not yet freed: a delivery may be about to look. */
    crier_handle last_handle;
    uint64_t version; /* Changes whenever a handler comes or goes. */
};

void crier_subscriptions_init(struct crier_subscriptions *set, uint64_t seed);
void crier_subscriptions_free(struct crier_subscriptions *set);

/* ---- Handlers ---- */

/* Returns the new handle, or a negative code. */
crier_handle crier_handler_add(struct crier_subscriptions *set, struct span pattern,
                               crier_handler_fn *run, void *owner, unsigned flags, uint64_t mark);
void crier_handler_remove(struct crier_subscriptions *set, struct crier_handler *handler,
                          uint64_t mark);

/* Free the handlers that were removed. Not during a delivery. */
void crier_handlers_sweep(struct crier_subscriptions *set);

size_t crier_handlers_count(const struct crier_subscriptions *set);

/* The handler with this handle, and any one of this owner's; NULL if there is none. */
struct crier_handler *crier_handler_find(const struct crier_subscriptions *set,
                                         crier_handle handle);
struct crier_handler *crier_handler_of_owner(const struct crier_subscriptions *set,
                                             const void *owner);

/* ---- Subscriptions ---- */

/* Found or made; NULL if memory is short. Call crier_subscription_changed() afterwards. */
struct crier_subscription *crier_subscription_get(struct crier_subscriptions *set,
                                                  struct span pattern);

/* Note that the broker may need telling; or free it, if neither end has any use for it. */
void crier_subscription_changed(struct crier_subscriptions *set,
                                struct crier_subscription *subscription, uint64_t mark);

static inline bool crier_subscription_is_latest(const struct crier_subscription *subscription)
{
    return subscription->latest_count == subscription->count;
}

/* ---- Changes ---- */

/* Both do nothing to a change that is already in that state. */
void crier_change_add(struct crier_subscriptions *set, struct crier_change *change,
                      struct crier_subscription *subscription, uint64_t mark);
void crier_change_cancel(struct crier_subscriptions *set, struct crier_change *change);

/* The broker was told. This may free the subscription. */
void crier_change_done(struct crier_subscriptions *set, struct crier_change *change);

/* The session is over: the next one must be told everything again, before any message. */
void crier_subscriptions_renew(struct crier_subscriptions *set);

/* Ask again for every replay, before any message. */
void crier_subscriptions_replay(struct crier_subscriptions *set);

#endif
