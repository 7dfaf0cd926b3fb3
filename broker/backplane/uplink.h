/*
 * uplink.h - the two connections to Redis, and getting them back when they are lost.
 *
 * A connection that subscribes can do nothing else, so there are two: `commands` and `feed`.
 * They stand and fall together. Any error from Redis is the end of both, since no command of
 * ours fails while all is well.
 */
#ifndef CRIER_BACKPLANE_UPLINK_H
#define CRIER_BACKPLANE_UPLINK_H

#include "broker/backplane/redis.h"
#include "broker/backplane/scripts.h"
#include "broker/backplane/url.h"

enum {
    SHA1_TEXT_SIZE = 41,
    CAUSE_SIZE = 256
};

enum uplink_stage {
    UPLINK_WAITING,
    UPLINK_RESOLVING,
    UPLINK_GREETING, /* Logging in, and loading the scripts. */
    UPLINK_OPEN,
};

struct uplink;

/* Called from the loop alone, never from inside a function of the uplink. */
struct uplink_owner {
    void (*opened)(struct uplink *uplink);
    void (*work)(struct uplink *uplink);   /* Replies may have come. What it sends is flushed. */
    void (*failed)(struct uplink *uplink); /* Or an attempt did. See `cause`. */
};

struct uplink {
    const struct uplink_owner *owner;
    struct redis_url url;
    enum uplink_stage stage;
    struct redis commands, feed;
    uint64_t feed_asked, feed_answered; /* Commands on the feed, and their replies. */
    char digests[SCRIPT_COUNT][SHA1_TEXT_SIZE];
    char cause[CAUSE_SIZE]; /* Of the last failure; never with the password. */
    bool failing;           /* That failure is yet to be acted on. */

    struct event *wake, *retry;
    unsigned retry_ms; /* The owner zeroes it once the connections have proved good. */
    size_t greetings_due;
    struct evdns_base *dns;
    struct evdns_getaddrinfo_request *lookup;
    struct evutil_addrinfo *addresses, *address;
};

/* The uplink is zeroed but for its `url`. It connects from the loop. False if memory is short. */
bool uplink_start(struct uplink *uplink, struct event_base *loop, const struct uplink_owner *owner);

/* Accepts one that did not start. The owner is not called. */
void uplink_stop(struct uplink *uplink);

/* Have the owner's `work` called in this pass of the loop, or the next, if the uplink is open. */
void uplink_wake(struct uplink *uplink);

/* Once a second. The owner sees to it that both connections have something to say that often. */
void uplink_tick(struct uplink *uplink);

/* As redis_peek(), but an error becomes the uplink's failure, and is not returned. */
const redisReply *uplink_peek(struct uplink *uplink, struct redis *redis);

/* Give up these connections, from the loop. */
void uplink_fail(struct uplink *uplink, const char *cause);

/* SUBSCRIBE or UNSUBSCRIBE, on the feed. */
void uplink_tune(struct uplink *uplink, const char *verb, struct span channel);

#endif
