/*
 * scripts.h - all that brokers do in Redis, as Lua that it runs one script at a time.
 *
 * Every script gets these keys (the first alone, if it does not use the cache):
 *
 *     PREFIX:1:shapes    sorted set   the shapes in use (shapes.h), by when each was last renewed;
 *                                     and the brokers that renew them, by the negative of that
 *     PREFIX:1:values    hash         topic -> args; "" -> what all entries count for in bytes
 *     PREFIX:1:topics    sorted set   the cached topics, in byte order
 *     PREFIX:1:expiries  sorted set   those that expire, by when, in ms on Redis's clock
 *
 * and, before the arguments listed below, the root of the channels' names and the caller's inbox.
 * A script that has a result returns [entries, bytes, result], and marks the inbox (calls.h).
 * The keys, the channels and the envelope (envelope.h) share one version number.
 */
#ifndef CRIER_BACKPLANE_SCRIPTS_H
#define CRIER_BACKPLANE_SCRIPTS_H

#include <stdbool.h>

#define BACKPLANE_FORMAT "1"

/* Channels, after the root "PREFIX:1:DB:". */
#define CHANNEL_OF_PATTERN "topic:"
#define CHANNEL_OF_INBOX "broker:"
#define CHANNEL_OF_ALL "brokers"

enum script_id {
    /* "mark" or "", then a topic and an envelope, again and again. Marking is its only result. */
    SCRIPT_FORWARD,

    /* An envelope for all brokers. */
    SCRIPT_BROADCAST,

    /* Lease in seconds, broker, its shapes... -> [its last lease held, more is left to expire] */
    SCRIPT_RENEW,

    /* Topic, args, ttl_ms, max_cache, an envelope's head or "" -> enum store_result */
    SCRIPT_STORE,

    /* Topic, "keep" or "", an envelope's head or "" -> [args, ttl_ms], or [] */
    SCRIPT_PULL,

    /*
     * Pattern, the two ends of a ZRANGEBYLEX, how many topics to look at, "args" or ""
     * -> [the last topic looked at or "" at the end, then topic, args, ttl_ms, again and again]
     */
    SCRIPT_SLICE,

    SCRIPT_COUNT
};

enum store_result {
    STORE_DONE = 1,
    STORE_OVER_MAX_CACHE,
    STORE_OVER_MAXMEMORY,
};

enum {
    KEY_COUNT = 4
};

struct script {
    const char *source;
    bool uses_cache;
};

extern const struct script scripts[SCRIPT_COUNT];
extern const char *const key_names[KEY_COUNT];

#endif
