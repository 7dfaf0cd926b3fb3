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
 *     PREFIX:2:records   hash         "s:TOPIC" -> its stamp; "u:SENDER" -> what its messages count
 *                                     for; and the numbers "version", "history" and "owned"
 *     PREFIX:2:history   hash         "s:N:TOPIC" -> an older message's stamp; "a:N:TOPIC" -> args
 *     PREFIX:2:owned     sorted set   "ORIGIN:OWNER:TOPIC" for each owned entry, in byte order
 *     PREFIX:2:retired   bitmap       a Bloom filter of the topics whose stamp has been removed
 *
 * A keyed script gets one more, which is the record of a session's key (lua_session_keys.h):
 *
 *     PREFIX:3:key:USER/KEY
 *
 * Before the arguments listed below come the root of the channels' names and the broker's inbox.
 * A script that has a result returns [entries, bytes, result], and publishes a marker (pipeline.h).
 * If Redis refuses a write with MISCONF, the result is the text of that error.
 *
 * Redis evicts whole keys. To detect that, a cache that is not empty has three sentinels: "+" in
 * values, "+" in expiries (score +inf) and "cache" in shapes (score -inf). They are optional in
 * format 1: a broker that does not know them never reads or removes them.
 *
 * The number in a key's or a channel's name is the format that introduced it. A format only adds to
 * the earlier ones, so brokers of all of them can share a Redis; see lua_cache.h and envelope.h.
 */
#ifndef CRIER_BACKPLANE_SCRIPTS_H
#define CRIER_BACKPLANE_SCRIPTS_H

#include "broker/backplane/script_constants.h"

#include <stdbool.h>

/*
 * Below, a "message" is version, time_ms, sender, args. An "id" is an envelope's, or "". A "start"
 * is a session's `since` or 0, and its age in ms.
 */
enum script_id {
    /* "marker" or "", then pairs of topic and envelope. The marker is the only result. */
    SCRIPT_FORWARD,

    /* A channel and an envelope. There is no result. */
    SCRIPT_SEND,

    /* A channel and an envelope, or nothing -> [the number of brokers that were sent it] */
    SCRIPT_PROBE,

    /* -> maxmemory-policy, "" if there is no maxmemory, or nil if INFO is refused. No marker. */
    SCRIPT_EVICTION_POLICY,

    /*
     * The age in seconds at which leases end (0: end none), the broker's origin, the audit's
     * cursor, its shapes... -> [its lease was held, more is to be removed, MISCONF's text or "", a
     * shape is missing, it may have lost owned entries, the audit's cursor]
     */
    SCRIPT_RENEW,

    /*
     * Topic, args, sender, owner or "", "will" or "", id, ttl_ms, if_version or "", history,
     * max_cache, the limit of a history, the sender's limit or 0; and if it is keyed, a start
     * -> [enum store_result, version]
     */
    SCRIPT_STORE,

    /* Topic, "keep" or "", id, if_version or "" -> [message], or just [version or 0] */
    SCRIPT_PULL,

    /*
     * Pattern, the two ends of a ZRANGEBYLEX, how many topics to look at, how many messages of each
     * to return (0: only its name) -> [the last topic looked at or "" at the end, then rows of
     * [message, topic, ttl_ms, history, is owned]]
     */
    SCRIPT_SCAN,

    /* An owner -> [it may have more entries] */
    SCRIPT_RELEASE,

    /* An owner, a topic, and topics to take from it -> its next topics after the first one */
    SCRIPT_REVIEW,

    /* An origin, an owner's serial or "" -> some serials of its next owners; none at the end */
    SCRIPT_LIST_OWNERS,

    /*
     * Keyed. An origin, a session's number, a start, a state, and a notice for the old holder. The
     * state is "new", "unsure" if an older session may not have ended, or "" for a plain renewal.
     * -> [enum key_result, `since`, or 0 if Redis has not stored the record]
     */
    SCRIPT_ACQUIRE_KEY,

    /* Keyed. A session's `since`. There is no result. */
    SCRIPT_RELEASE_KEY,

    /* Keyed. A start, topic, args, sender and id -> [the will was published] */
    SCRIPT_DISPATCH_WILL,

    SCRIPT_COUNT
};

enum key_result {
    KEY_HELD = 1,
    KEY_IN_HANDOVER, /* The old holder's broker has been told, and may still send its will. */
    KEY_LOST,        /* A session that began later has the key. */
};

enum store_result {
    STORE_DONE = 1,
    STORE_OVER_MAX_CACHE,
    STORE_OVER_MAXMEMORY,
    STORE_OVER_MAX_HISTORY,
    STORE_OVER_QUOTA,
    STORE_CONFLICT,
    STORE_TOO_LATE, /* A newer session has the key, so this will is not sent. */
};

enum {
    KEY_COUNT = 8
};

struct script {
    const char *source;
    bool uses_cache;
    bool is_write; /* The script passes on what a client did, or the notice of a loss. */
};

extern const struct script scripts[SCRIPT_COUNT];
extern const char *const key_names[KEY_COUNT];

#endif
