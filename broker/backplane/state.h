/*
 * state.h - the data that the back plane's modules share, and a map of those modules.
 *
 * Each module uses only modules on the lines below its own.
 *
 *     backplane                               opening, the work of each pass, outages, closing
 *     cache_requests, cache_scan              CACHE, PULL and wills; replays and listings
 *     inbound                                 other brokers' messages, to this broker's clients
 *     peer_requests                           calls and kicks, to and from the other brokers
 *     session_keys                            one session for each key, on all brokers
 *     owners                                  removing the entries of sessions that have ended
 *     served                                  the patterns that this broker's workers serve
 *     peers                                   the other brokers, and the patterns that they serve
 *     notice                                  what brokers tell each other
 *     outbound, channels                      DISPATCH; subscriptions in Redis
 *     lease                                   the renewal, twice a second
 *     state
 *     pipeline, shapes                        the queue of commands; wildcards as plain channels
 *     uplink, batch                           the two connections; messages that share a command
 *     sentinels                               where the master is
 *     dialer                                  a server's addresses, and logging in
 *     redis, lookup, url, scripts, envelope
 *     lua_*                                   the Lua functions that the scripts share
 */
#ifndef CRIER_BACKPLANE_STATE_H
#define CRIER_BACKPLANE_STATE_H

#include "broker/backplane/pipeline.h"
#include "broker/backplane/shapes.h"
#include "broker/backplane/stats.h"
#include "broker/base/index.h"
#include "broker/core/broker.h"
#include "proto/topic.h"

/* The senders that wait for Redis to catch up. */
struct outbound {
    STAILQ_HEAD(, hold) holds; /* The oldest comes first. */
    struct event *timer;
    uint64_t bytes_done; /* The pipeline's `bytes_done` when the timer was set. */
    bool timed_out;      /* Redis counts as stalled until it finishes another command. */
};

/* The patterns that this broker's clients want. */
struct channels {
    struct index by_name; /* A name is a byte for the interest's kind, and then the pattern. */
    struct index_node *next_to_restore; /* Not NULL while a new connection is being subscribed. */
};

struct lease {
    size_t renewals_pending;
    instant answered_at; /* When Redis last answered a renewal, or the uplink opened. */
    instant grace_until; /* Until then, this broker does not remove other brokers' old leases. */
    bool granted;        /* Redis has stored the lease since the uplink opened. */
    bool writes_refused; /* Redis answered the last renewal with MISCONF. */
    bool shape_missing;  /* Redis lacks a shape that is in use here, and refuses to store it. */
    char audit_cursor[NUMBER_TEXT_SIZE]; /* The next renewal's audit of the stamps begins here. */
};

/* The scans that wait for their turn to ask Redis for a slice. */
struct scans {
    STAILQ_HEAD(, waiting_scan) waiting;
    size_t asked; /* This many slices have been asked for and have not come. */
};

/* The sessions that may own entries in Redis. */
struct owners {
    struct index all;           /* These are in order of their serials. */
    struct index live;          /* These are in order of their sessions' numbers. */
    STAILQ_HEAD(, owner) ended; /* Redis has yet to be asked to remove the entries of these. */
    STAILQ_HEAD(, owner) kept;  /* These join the ended ones when their grace is over. */
    size_t releases_pending;
    uint64_t last_serial; /* An owner is named by the broker's origin and one of these. */
};

TAILQ_HEAD(holder_queue, holder);

/* The sessions that have a key. Each queue has the holder that joined it first at its front. */
struct session_keys {
    struct index holders;           /* These are in order of their sessions' numbers. */
    struct holder_queue waiting;    /* These wait for another broker to end an older session. */
    struct holder_queue unrecorded; /* Redis was away, or refused the record. */
    struct holder_queue recorded;
    size_t scripts_pending;
    instant retry_at;    /* Redis has refused a record, and is not asked again before this. */
    instant restored_at; /* The records that were written before this are in doubt. */
};

/* The other brokers, and what they serve. */
struct peers {
    struct index by_origin, patterns;
    size_t count;
    STAILQ_HEAD(, peer)
    lost; /* The cleaner takes their patterns and calls, a slice in each pass. */
    struct event *cleaner;
    TAILQ_HEAD(, remote_pattern) deferred;

    bool has_joined; /* The peers have been asked for their lists since the back plane came up. */
    uint64_t lists_due, lists_received, heartbeats; /* These count from then. */
    bool owes_check; /* The core's check of the patterns waits only for those lists. */
    bool logged_no_space;
};

/* The patterns that this broker's workers serve. */
struct served {
    struct index patterns;
    bool is_listing;
    struct index_node *next_to_list;
};

struct backplane {
    struct backend backend;
    struct broker *broker;
    const struct limits *limits;
    bool is_up;           /* The uplink is open, and Redis has answered the first renewal on it. */
    bool needs_restoring; /* Redis may have lost writes, and the holders and owners do not know. */
    struct uplink uplink;
    struct pipeline pipeline;
    struct channels channels;
    struct shapes shapes;
    struct lease lease;
    struct outbound outbound;
    struct scans scans;
    struct owners owners;
    struct session_keys session_keys;
    struct peers peers;
    struct served served;
    struct event *ticker;
    uint64_t ticks;
    struct backplane_stats stats;
    size_t allocated_bytes; /* This counts the blocks of backplane_allocate(). */

    struct span local_patterns[MAX_LOCAL_PATTERNS];
    uint8_t local_pattern_bytes[MAX_LOCAL_PATTERNS][CRIER_MAX_TOPIC];

    struct envelope_id last_received;
    bool logged_invalid_envelope;
    char logged_cause[CAUSE_SIZE]; /* An outage's cause is logged once, not at every retry. */
};

/* This is why a request cannot be carried out, in words for its client. */
struct failure {
    char cause[CRIER_MAX_TOPIC + 128];
};

static inline struct backplane *backplane_of(const struct backend *backend)
{
    return CONTAINER_OF(backend, struct backplane, backend);
}

/* These allocate and free zeroed memory, which counts towards the broker's limit. */
void *backplane_allocate(struct backplane *backplane, size_t size);
void backplane_deallocate(struct backplane *backplane, void *block,
                          size_t size); /* Accepts NULL. */

/* Tell this broker's clients that they may have missed messages or changes. */
void report_gap(struct backplane *backplane);

/* Read the message (scripts.h) with which a script's result or row begins. */
struct cached_message read_message(const redisReply *row);

/* Describe why a script gave no result; see pipeline_failed(). With NULL, describe the outage. */
struct failure describe_failure(const struct backplane *backplane, const redisReply *result);

/* Describe an entry in Redis that no client may be sent. */
struct failure describe_invalid_entry(const struct backplane *backplane, struct span topic);

void refuse_as_unavailable(struct reply_handle handle, struct failure failure);

#endif
