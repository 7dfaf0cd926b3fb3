/*
 * uplink.h - the two connections to Redis, and getting them back when they are lost.
 *
 * A connection that subscribes can do nothing else, so there are two: `commands` and `feed`. An
 * error from Redis on either one closes both, since no command of ours fails while all is well.
 */
#ifndef CRIER_BACKPLANE_UPLINK_H
#define CRIER_BACKPLANE_UPLINK_H

#include "broker/backplane/scripts.h"
#include "broker/backplane/sentinels.h"
#include "broker/core/broker.h"

enum {
    SHA1_TEXT_SIZE = 41
};

enum uplink_stage {
    UPLINK_WAITING,
    UPLINK_LOCATING, /* Asking the sentinels for the master. */
    UPLINK_RESOLVING,
    UPLINK_HANDSHAKE, /* Logging in, and loading the scripts. */
    UPLINK_OPEN,
};

struct uplink;

/* Only the loop calls these; no function of this header does. */
struct uplink_owner {
    void (*opened)(struct uplink *uplink);

    /* Handle replies and queue commands. Returns true to be called again in the next pass. */
    bool (*work)(struct uplink *uplink);

    /* The connections were lost, or an attempt to open them failed. `cause` says why. */
    void (*failed)(struct uplink *uplink);
};

struct uplink {
    const struct uplink_owner *owner;
    struct logger *logger;
    struct redis_url url; /* With sentinels, its host and port are those that they last named. */
    struct dialer dialer;
    enum uplink_stage stage;
    struct redis commands, feed;
    uint64_t feed_sent, feed_answered; /* Commands on the feed, and their replies. */
    char digests[SCRIPT_COUNT][SHA1_TEXT_SIZE];
    char cause[CAUSE_SIZE]; /* The cause of the last failure. It never has the password. */
    bool failing;           /* The connections are about to be closed for that cause. */

    struct event *wake, *retry;
    unsigned retry_ms; /* The owner zeroes this once the connections have proved good. */
    size_t handshake_replies_due;

    struct sentinels sentinels;
    enum health sentinel_health;
    bool is_following_sentinel;   /* The current failure is only a move to the new master. */
    char last_master[SHOWN_SIZE]; /* The uplink was last open to this address. */
    uint64_t failovers;
};

/* Give a zeroed uplink its URLs. Returns NULL, or else a problem with the one in *setting. */
const char *uplink_configure(struct uplink *uplink, const struct backplane_desc *desc,
                             const char **setting);

/* Take a reference to the context for the connections that are opened from now on. */
void uplink_set_tls(struct uplink *uplink, SSL_CTX *context);

/* Returns false if memory is short. */
bool uplink_start(struct uplink *uplink, struct event_base *loop, const struct uplink_owner *owner,
                  struct logger *logger);

/* Drop the connections without telling the owner, and try the known addresses, with no lookup. */
void uplink_reconnect_now(struct uplink *uplink);

/* Close everything without telling the owner. Accepts an uplink that did not start. */
void uplink_stop(struct uplink *uplink);

/* Have the owner's `work` called in this pass of the loop, or the next, if the uplink is open. */
void uplink_wake(struct uplink *uplink);

/* Call once a second. The owner must cause traffic on both connections that often. */
void uplink_tick(struct uplink *uplink);

/* Like redis_peek(), but an error becomes the uplink's failure, and is not returned. */
const redisReply *uplink_peek(struct uplink *uplink, struct redis *redis);

/* Have the loop close both connections and try again. */
void uplink_fail(struct uplink *uplink, const char *cause);

/* Send SUBSCRIBE or UNSUBSCRIBE on the feed. */
void uplink_send_to_feed(struct uplink *uplink, const char *verb, struct span channel);

#endif
