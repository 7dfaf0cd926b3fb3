/*
 * backend.h - the broker's core, for the code that stores its cache and joins it to other brokers.
 *
 * The core has a back end of its own, which keeps the cache in memory, and on a disk if it is given
 * one. A back plane replaces that back end. Requests arrive checked and permitted, and their spans
 * last for the call only. Each gets one reply, at once or later.
 */
#ifndef CRIER_BROKER_BACKEND_H
#define CRIER_BROKER_BACKEND_H

#include "broker/base/timers.h"
#include "proto/compiler.h"
#include "proto/error.h"
#include "proto/topic.h"

struct broker;
struct session;

/* ---- Messages ---- */

/* The broker stamps this on a message, and sends it as `meta`. */
struct stamp {
    struct span sender;
    uint64_t version; /* This is 0 in a message that was not cached, which has no time either. */
    uint64_t time_ms; /* It was cached this long after 1970. */
};

/* A batch is one or more messages on one topic, back to back, in the frames that receivers get. */
struct message_batch {
    struct span topic;
    struct span frames; /* If this is empty, the messages were lost and receivers get a GAP. */
    size_t count;
    struct stamp stamp;
};

struct cached_message {
    struct span topic, args;
    struct stamp stamp;
    uint64_t ttl_ms;  /* This much is left; with 0, the entry never expires. */
    uint32_t history; /* The entry held this many messages when this one was its newest. */
    bool is_owned;
};

/* ---- Replies. These are defined in session/reply.c. ---- */

/* A reply handle says who asked. It stays usable while it is kept, even if the session ends. */
struct reply_handle {
    struct session *session; /* This is NULL if nobody on this broker asked. */
    uint32_t id;
};

/* To reply after the request's call has returned: keep the handle, reply, then release it. */
void broker_keep_handle(struct reply_handle handle);
void broker_release_handle(struct reply_handle handle);

/* Take no more requests from the session until all of its kept handles are released. */
void broker_pause_session(struct reply_handle handle);

/*
 * While its ending is delayed, a session may end, but it keeps its owned entries, its will and its
 * key, and its handle stays usable. Delays nest. They are for a session with a key or an entry.
 */
void broker_delay_ending(struct reply_handle handle);
void broker_resume_ending(struct reply_handle handle);

void broker_reply_nil(struct reply_handle handle);
void broker_reply_count(struct reply_handle handle, uint64_t count);
void broker_reply_stored(struct reply_handle handle, uint64_t version, uint64_t receivers,
                         bool with_meta);
void broker_reply_pulled(struct reply_handle handle, const struct cached_message *message,
                         uint64_t receivers, bool with_meta);

/* Reply with an ERROR. These return false, so that a check can end in `|| broker_refuse(...)`. */
CRIER_PRINTF(3, 4)
bool broker_refuse(struct reply_handle handle, enum crier_code code, const char *format, ...);
bool broker_refuse_for_memory(struct reply_handle handle);

/* Returns whether `if_version` allows a request, or refuses it. `version` is 0 for no entry. */
bool broker_check_version(struct reply_handle handle, struct span topic, uint64_t if_version,
                          uint64_t version);

/* Returns whether the session is live, and may still cache under this topic. */
bool broker_may_own(struct reply_handle owner, struct span topic);

/* Returns the number that INSPECT shows for the session, which is unique in this broker's run. */
uint64_t broker_session_number(struct reply_handle handle);

/* ---- What a back end does ---- */

/* As `if_version`, this makes a request unconditional. */
#define ANY_VERSION UINT64_MAX

enum {
    /* A replay queues all of a topic's messages in one step, so several take at most this. */
    MAX_HISTORY_BYTES = 4 << 20
};

struct store_request {
    struct span topic, args, sender;
    uint64_t ttl_ms; /* With 0, the entry never expires. */
    uint64_t if_version;
    size_t max_of_sender; /* All of the sender's cached messages may take this much; 0: no limit. */
    uint64_t history;     /* The topic keeps this many of its newest messages, this one included. */
    bool announce, is_owned, with_meta;

    /* A will that cannot be stored is announced all the same, and removes the topic's entry. */
    bool is_will;
};

struct pull_request {
    struct span topic;
    uint64_t if_version;
    bool keep, quiet, with_meta;
};

enum {
    MAX_SCAN_CURSOR = CRIER_MAX_TOPIC + 8 /* A scan's `after` is no longer than this. */
};

/*
 * A scan reads the cache in the order of its topics, a slice at a time, for a replay or a listing.
 * For each slice the back end offers the matching entries after `after`, until it has done enough
 * or offer() returns false. It then calls end_slice() or fail(), after which the scan may be gone.
 * It makes all of these calls in one go, and delivers no message between them.
 *
 * To answer later, the back end keeps the handle and pauses the session.
 */
struct scan {
    struct reply_handle handle;
    struct span pattern, after;
    bool names_only; /* Only the topics are used. */
    bool needs_all;  /* An entry that cannot be offered fails the scan, and is not skipped. */

    uint32_t history; /* Offer up to this many of each topic's newest messages, oldest first. */

    /* This returns false only for the first message of a topic. */
    bool (*offer)(struct scan *scan, const struct cached_message *message);

    /* `last` is the last topic that was looked at; it is empty if no more can match. */
    void (*end_slice)(struct scan *scan, struct span last);
    void (*fail)(struct scan *scan, enum crier_code code, const char *cause);
};

struct backend_status {
    size_t cached, cache_bytes;
    size_t memory_bytes; /* It takes this much of this process's memory, besides the cache. */
    bool is_failing;
    bool is_busy;  /* It has not finished all that it was given. */
    bool has_lost; /* It could not pass on some messages, and the others have yet to be told. */
};

/*
 * A call that no worker here has capacity for may go to a peer, which is another broker. The peer
 * gives it to a worker at once or returns it. Only a peer whose own calls keep its workers busy
 * lets one such call wait for the next free worker, so that the two brokers' calls take turns.
 */
struct remote_call {
    uint64_t peer;       /* The back end numbers the peers. */
    uint64_t serial;     /* The caller's broker numbers its calls. */
    struct span pattern; /* The call goes to the peer because the peer serves this pattern. */
    struct span topic, args, sender;
    uint64_t timeout_ms;
};

/* These values are sent between brokers, so they never change. */
enum call_result {
    CALL_ANSWERED, /* The body is the answer's args. */
    CALL_FAILED,   /* The body is the worker's text. */
    CALL_REFUSED,  /* The body is a broker's text, which says what limit was reached. */
    CALL_LOST,     /* The worker's session has ended. */
    CALL_RETURNED, /* No worker had capacity, so none has seen the call. */
};

struct call_outcome {
    uint64_t peer, serial;
    enum call_result result;
    struct span body;
};

enum interest_kind {
    INTEREST_MESSAGES, /* A subscription wants what is dispatched, announced or pulled. */
    INTEREST_CHANGES,  /* A watch wants every change to the cache. */
    INTEREST_CALLS,    /* A worker serves the pattern. */
};

struct backend {
    /*
     * The topics that these patterns match are "local". The core keeps them in its own back end,
     * and never gives this one such a topic, or a pattern that one of these covers.
     */
    const struct span *local_patterns;
    size_t local_pattern_count;

    void (*store)(struct backend *backend, struct reply_handle handle,
                  const struct store_request *request);
    void (*pull)(struct backend *backend, struct reply_handle handle,
                 const struct pull_request *request);
    void (*scan)(struct backend *backend, struct scan *scan);

    /*
     * Remove the session's owned entries for which broker_may_own() is false, before whatever the
     * back end is asked to do next. If the session has ended, this may return false while it
     * is not done, and is then called again.
     */
    bool (*remove_owned)(struct backend *backend, struct reply_handle owner);

    struct backend_status (*status)(const struct backend *backend);

    /* The rest are for several brokers, and may be NULL. */

    /* A client of this broker dispatched these messages, which are not yet delivered here. */
    void (*forward)(struct backend *backend, struct reply_handle from,
                    const struct message_batch *batch);

    /* Dispatch the will of an ended session, here too, unless a newer session forbids that. */
    void (*dispatch_will)(struct backend *backend, struct reply_handle handle,
                          const struct store_request *will);

    /*
     * A new session has this key, which is its user's name, a NUL and HELLO's `key`. Pause it until
     * any other broker's session with that key has ended. `resumed_id` is the session that its
     * HELLO asked for in vain, or empty. Returns false if memory is short.
     */
    bool (*acquire_key)(struct backend *backend, struct reply_handle handle, struct span key,
                        struct span resumed_id);

    /*
     * The session has ended, and its will has been sent. If `replaced_id` is not empty, have the
     * other brokers call broker_note_replaced(). This may be called again for the same session.
     */
    void (*release_key)(struct backend *backend, struct reply_handle handle,
                        struct span replaced_id, uint32_t linger_ms);

    /* Have the other brokers call broker_kick() too, and reply with `count`, this broker's own. */
    void (*kick)(struct backend *backend, struct reply_handle handle, struct span user,
                 uint64_t ban_ms, size_t count);

    /* These are called once for each interest of each client. Adding fails if memory is short. */
    bool (*add_interest)(struct backend *backend, enum interest_kind kind, struct span pattern);
    void (*remove_interest)(struct backend *backend, enum interest_kind kind, struct span pattern);

    /*
     * Call `then`, which may be NULL, once all earlier requests and interests are in force on every
     * broker, or cannot be. Returns false if memory is short.
     */
    bool (*await_earlier)(struct backend *backend, struct reply_handle handle,
                          void (*then)(struct reply_handle handle));

    /* Send the call to a peer that may have capacity and set call->peer, or return false. */
    bool (*send_call)(struct backend *backend, struct remote_call *call);

    /* Tell a peer what became of a call that broker_take_call() took from it. */
    void (*send_outcome)(struct backend *backend, const struct call_outcome *outcome);

    /* This answers broker_await_capacity() with the number of calls that can be taken here. */
    void (*announce_capacity)(struct backend *backend, struct span pattern, size_t capacity);

    /*
     * Call broker_on_patterns_checked() once the core has been given every pattern that a peer
     * serves by now. Returns false if the back end will not, as during an outage.
     */
    bool (*check_patterns)(struct backend *backend);
};

/* Returns whether one of the back end's local patterns covers this topic or pattern. */
static inline bool backend_is_local(const struct backend *backend, struct span name)
{
    for (size_t i = 0; i < backend->local_pattern_count; i++) {
        if (crier_pattern_covers(backend->local_patterns[i], name))
            return true;
    }
    return false;
}

/* ---- What the core does for a back end ---- */

/* Use this back end from now on; with NULL, the core's own. No session may be live. */
void broker_set_backend(struct broker *broker, struct backend *backend);

/*
 * A back end that is woken by its own events begins a turn before it uses the core. Once the turn
 * is over, it leaves the rest of its work until the host's next pass.
 */
void broker_begin_turn(struct broker *broker);
bool broker_turn_is_over(const struct broker *broker);

struct session_facts {
    bool has_ended;
    bool is_kicked;     /* A KICK is about to end it, so a later reply would not reach it. */
    bool has_live_will; /* Its will is local or not cached, so it may take effect here at once. */
};

struct session_facts broker_describe_session(const struct broker *broker,
                                             struct reply_handle handle);

/* Returns the time by the host's clock. */
instant broker_clock(const struct broker *broker);
void broker_random(const struct broker *broker, void *out, size_t size);

/* These queue messages for this broker's receivers, and return the number of receivers. */
size_t broker_deliver_batch(struct broker *broker, const struct message_batch *batch);
size_t broker_deliver_announced(struct broker *broker, struct reply_handle from,
                                const struct cached_message *message);
size_t broker_deliver_pulled(struct broker *broker, struct reply_handle from,
                             const struct cached_message *message);

/* Tell this broker's watches that a message was stored or, if its args are empty, removed. */
void broker_deliver_change(struct broker *broker, const struct cached_message *message);

/* Dispatch a will that could not be stored. The back end is asked to forward it too. */
void broker_dispatch(struct broker *broker, struct reply_handle from, struct span topic,
                     struct span args, struct span sender);

/*
 * End the user's sessions, set *count to their number, and replace its ban. Returns false, having
 * done nothing, if there is no space for the ban. This is defined in ops/kick.c.
 */
bool broker_kick(struct broker *broker, struct span user, uint64_t ban_ms, size_t *count);

/* Send a GAP of unknown size to each client with a pattern or an owned entry that is not local. */
void broker_report_gap(struct broker *broker);

/* ---- Keys across brokers. These are defined in ops/takeover.c. ---- */

enum takeover {
    TAKEOVER_NONE,     /* The session has given its key up, and goes on. */
    TAKEOVER_ENDING,   /* It had ended already. */
    TAKEOVER_REPLACED, /* Another client has its key now. */
    TAKEOVER_MOVED,    /* Its own client tried to resume it on the other broker. */
};

/* End a session whose key has been acquired on another broker, with this `resumed_id`. */
enum takeover broker_end_for_successor(struct reply_handle handle, struct span resumed_id);

/* Refuse to resume this session of another broker, so that it cannot replace its successor. */
void broker_note_replaced(struct broker *broker, struct span id, uint64_t linger_ms);

/* ---- Calls across brokers ---- */

/*
 * Some peer serves this pattern. Say so again whenever send_call() may succeed after it has failed.
 * Adding fails if memory is short.
 */
bool broker_add_remote_pattern(struct broker *broker, struct span pattern);
void broker_remove_remote_pattern(struct broker *broker, struct span pattern);
void broker_on_patterns_checked(struct broker *broker);

/* Take a peer's call for a worker. Returns false, and sends no outcome, if none has capacity. */
bool broker_take_call(struct broker *broker, const struct remote_call *call);

/* Have announce_capacity() called once, as soon as a call to this pattern can be taken. */
void broker_await_capacity(struct broker *broker, struct span pattern);

/* Act on the outcome of a call that was sent. It is ignored unless that peer has the call. */
void broker_end_call(struct broker *broker, const struct call_outcome *outcome);

/* Treat one of the calls that a lost peer has as CALL_LOST. Returns false if it has none left. */
bool broker_recall_call(struct broker *broker, uint64_t peer);

/* ---- A disk for the core's own back end ---- */

/* A row is one message. Writing it deletes the topic's rows with a version below `oldest_kept`. */
struct disk_row {
    struct span topic;
    struct span args; /* If this is empty, all of the topic's rows are to be deleted. */
    instant expiry;   /* The newest row's applies to the whole topic. It may be NEVER. */
    struct stamp stamp;
    uint64_t oldest_kept;
};

struct disk {
    /*
     * Begin to write the rows, in order, as one transaction, and call broker_on_written() in a
     * later pass. The rows do not change until then. An empty write tests a disk that has failed.
     * The transaction also keeps `version_floor`, which no version given out so far has reached.
     */
    void (*write)(struct disk *disk, const struct disk_row *rows, size_t count,
                  uint64_t version_floor);
    size_t memory_bytes; /* The disk's own caches may take this much. */
};

/*
 * Put a row that was read from the disk into the cache. A topic's rows come in the order of their
 * versions. Returns false if memory is short.
 */
bool broker_load_row(struct broker *broker, const struct disk_row *row);

/* Give out only versions from this one up, whatever the clock says. */
void broker_load_version_floor(struct broker *broker, uint64_t version_floor);

/* Write changes to this disk from now on, or with NULL to none. False if memory is short. */
bool broker_set_disk(struct broker *broker, struct disk *disk);

/* `problem` is NULL if the rows are on the disk. */
void broker_on_written(struct broker *broker, const char *problem);

/*
 * This is for a disk that is closing. Hand it the next changes now; with `retry`, even if it is
 * failing. Returns whether a write is under way.
 */
bool broker_save_now(struct broker *broker, bool retry);

#endif
