/*
 * state.h - what the parts of the back plane share.
 *
 *     a client's DISPATCH     outbound -> batch -> calls -> uplink -> Redis
 *     CACHE and PULL          changes           -> calls
 *     a replay, INSPECT       subscribing, listing -> slice -> calls
 *     SUBSCRIBE               interests, shapes -> uplink
 *     others' messages        Redis -> uplink -> inbound -> the core's deliver()
 */
#ifndef CRIER_BACKPLANE_STATE_H
#define CRIER_BACKPLANE_STATE_H

#include "broker/backplane/calls.h"
#include "broker/backplane/outbound.h"
#include "broker/backplane/shapes.h"
#include "broker/backplane/subscribing.h"
#include "broker/core/broker.h"

enum {
    MAX_PREFIX = 64,
    MAX_REDIS_NAME = 160 /* Of a key; or of a channel, without its pattern. */
};

struct names {
    char keys[KEY_COUNT][MAX_REDIS_NAME];
    char root[MAX_PREFIX + NUMBER_TEXT_SIZE + 8]; /* What every channel begins with. */
    char inbox[MAX_REDIS_NAME];                   /* New with each opening of the uplink. */
};

struct backplane {
    struct broker *broker;
    struct names names;
    struct uplink uplink;
    struct calls calls;
    struct index interests;
    struct shapes shapes;
    struct outbound outbound;
    struct snapshots snapshots;
    struct event *ticker;

    struct postmark own, last_heard;
    size_t renewals; /* Queued, and not done. */
    bool owes_gap;   /* The other brokers have missed messages, and have not been told. */
    bool told_of_junk;
    char logged_cause[CAUSE_SIZE]; /* Of this outage, so that retries do not fill the log. */
};

static inline struct backplane *backplane_of(const struct broker *broker)
{
    return broker->backend_state;
}

/* The uplink is open, and Redis has all of this broker's subscriptions and shapes. */
static inline bool backplane_is_up(const struct backplane *backplane)
{
    return backplane->broker->backplane_health == HEALTH_OK;
}

/* Tell Redis which shapes are in use here, ahead of any later call. */
void backplane_renew(struct backplane *backplane);

/* Whether a request can be queued now. If not, it is refused. */
bool backplane_admits(struct ticket ticket);

/* Refuse, because the back plane is down; or because it holds what no client may be sent. */
void refuse_for_outage(struct ticket ticket);
void refuse_for_junk(struct ticket ticket, struct span topic);

#endif
