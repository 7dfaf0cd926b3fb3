/*
 * subscription.h - one session's interest in one pattern.
 */
#ifndef CRIER_BROKER_SUBSCRIPTION_H
#define CRIER_BROKER_SUBSCRIPTION_H

#include "broker/core/index.h"

#include <sys/queue.h>

struct subscription {
    struct index_node by_pattern; /* Among its session's. */
    bool latest;
    LIST_ENTRY(subscription) peers;
    struct session *session;
    char wildcard_pattern[]; /* An exact pattern is its topic's name, and needs no copy. */
};

/* All the subscriptions to one pattern. */
LIST_HEAD(audience, subscription);

#endif
