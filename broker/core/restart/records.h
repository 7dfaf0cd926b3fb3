/*
 * records.h - the format in which save.c passes sessions to restore.c in the next broker.
 *
 * The bytes are a flat sequence of MessagePack values. Each record is its kind and then its fields.
 * A deadline is the number of microseconds that were left when the sessions were saved; an entry's
 * may be nil, for never. Any change here needs a new SAVED_SESSIONS_FORMAT, and the earlier ones
 * must still load.
 */
#ifndef CRIER_BROKER_RECORDS_H
#define CRIER_BROKER_RECORDS_H

#include "broker/core/state.h"

enum record {
    /* This comes first: microseconds since 1970, the last client number, the cache's digest. */
    RECORD_BEGIN,
    RECORD_BAN,       /* user, deadline */
    RECORD_TOMBSTONE, /* session id, whether it was kicked and not replaced, deadline */
    RECORD_CHUNK,     /* bytes, which later records refer to by the chunk's number, from 0 */

    /*
     * id, client number, name, key, user, login, IP address, port, linger_ms, idle_ms, gather_ms,
     * echo, hold, kicked, closing, messages dropped in all, those of the GAP that is due, whether a
     * GAP of nil is due, deadline, and the stream's base, acknowledged and received.
     *
     * The user is empty, or else is followed by the session's max-frame and max-backlog. The login
     * is nil, or else the token's digest, its signed text and the fingerprint of its key.
     */
    RECORD_SESSION,

    /* These belong to the last session. */
    RECORD_OUTPUT,        /* the next bytes of the stream */
    RECORD_SHARED_OUTPUT, /* the number of the chunk that has the next bytes of the stream */
    RECORD_SENT,          /* the offset up to which the stream was sent */
    RECORD_LATEST,        /* key, the head of the frame, the number of the chunk with the rest */
    RECORD_WILL,  /* topic, args, sender, cached, announce, ttl_ms, history, the user's max-cache */
    RECORD_OWNED, /* topic, args, sender, version, time_ms, deadline */
    RECORD_SUBSCRIPTION, /* pattern, latest, meta */
    RECORD_WORKER,       /* the number of its last call */
    RECORD_SERVICE,      /* pattern, concurrency, calls answered */
    RECORD_HELD_CALL,    /* number, and the pattern that it counts against, which may be empty */

    /* Watches come after all owned entries, so that restoring those is not reported as a change. */
    RECORD_WATCH, /* session id, the watch's id, pattern */

    /*
     * session id, the request's id, pattern, cursor, whether it is a watch's, latest, meta,
     * history, whether the subscription is new, whether all is queued, the messages so far, and the
     * end and the size of the last slice
     */
    RECORD_SNAPSHOT,
    RECORD_END,
    RECORD_COUNT
};

/*
 * Returns a number that changes with any entry that is not owned. It shows whether the cache that
 * was loaded from the disk is the one that the watches last saw.
 */
static inline uint64_t restart_digest_cache(const struct entries *entries)
{
    uint64_t digest = 0;
    for (struct index_node *node = index_first(&entries->by_topic); node; node = index_next(node)) {
        const struct entry *entry = CONTAINER_OF(node, struct entry, by_topic);
        digest += entry->is_owned ? 0 : crier_hash(node->name, entry->version);
    }
    return digest;
}

#endif
