/*
 * session.h - one client, for as long as the broker knows it, and what all clients share.
 *
 * Every connection begins with a session of its own, so that there is always a stream to answer
 * on. A session that has ended stays allocated until its last frames are written and no reply
 * handle names it. Keep these structs small: every idle player has one of each.
 */
#ifndef CRIER_BROKER_SESSION_H
#define CRIER_BROKER_SESSION_H

#include "broker/base/index.h"
#include "broker/core/backend.h"
#include "broker/core/broker.h"
#include "proto/buffer.h"
#include "proto/frame.h"
#include "proto/queue.h"
#include "proto/stream.h"
#include "proto/table.h"

/* Work is counted in units of about 40 ns, so that a turn ends without reading the clock. */
enum {
    WORK_OF_TURN = 16384,
    WORK_OF_PROMPT_TURN = 512,
    WORK_OF_UPDATE = 16, /* This is one allocation and one change to a tree. */
    BYTES_COPIED_PER_WORK = 256,
    BYTES_MATCHED_PER_WORK = 4,
};

enum {
    SESSION_NUMBER_SIZE = 6
};

/* A connection that has something to do waits in one or two of these. See scheduler.c. */
enum queue {
    QUEUE_PROMPT,
    QUEUE_BULK,
    QUEUE_GREETING,
    QUEUE_DEFERRED,
    QUEUE_COUNT,
    NO_SLOW_QUEUE = QUEUE_PROMPT
};

TAILQ_HEAD(connection_list, connection);

/* The registry finds sessions. See registry.h. */
struct registry {
    struct index by_number, by_key;
    struct crier_table by_id;
    size_t session_count, live_count;
    uint64_t last_number;

    struct index tombstones;
    struct timers tombstone_timers;
    size_t tombstone_count;

    struct index accounts;
    struct timers account_timers;
    size_t ban_count;
};

/* See memory.h. */
struct memory_use {
    size_t standing; /* This stays while clients are idle: sessions, subscriptions and topics. */
    size_t cache;
    size_t buffers; /* This drains by itself, like the pool's chunks, which it does not include. */
    size_t elsewhere; /* The host and the back end take this much. */
    size_t ceiling;   /* Above this total, turns are cut short and pressure.c looks for victims. */
};

struct sessions {
    struct limits limits;
    struct logger *logger;
    instant now; /* It stands still during a turn. */
    struct counters total;

    int64_t work_left;          /* The current turn is over when this runs out. */
    unsigned prompt_wakes_left; /* The turn may still add this many to the prompt queue. */
    bool defers_wakes;          /* The others that it wakes go to the deferred queue. */
    instant deferred_since;
    struct connection_list queues[QUEUE_COUNT];
    uint64_t bulk_joined, bulk_left; /* This many have ever joined and left the bulk queue. */
    struct timers timers, hold_timers, pace_timers;
    STAILQ_HEAD(, session) ended; /* These still have subscriptions to remove or a will to send. */
    struct connection_list strangers; /* The oldest comes first. See scheduler.c. */
    size_t stranger_count;
    bool is_stopping;

    struct registry registry;
    struct memory_use memory;
    struct crier_pool pool;
    struct crier_buffer frame; /* Replies are built here. */
};

enum session_state {
    SESSION_GREETING, /* Its HELLO has not been accepted yet. */
    SESSION_LIVE,
    SESSION_ENDED,
};

struct will {
    struct store_request message;
    bool is_cached; /* Otherwise it is only dispatched. */
    size_t size;    /* The will is one allocation of this size. */
    uint8_t bytes[];
};

/* See pace.h. */
struct pace {
    struct timer timer;
    instant next; /* This is the first moment that has not been used. It may be long past. */
    uint32_t period_us;
};

/* A plain subscriber needs none of this, so it is allocated when it is first used. */
struct session_extras {
    struct index_node by_key; /* The name is the user's, a NUL and the key; empty without a key. */
    uint32_t size;
    struct session *session;
    struct span name;
    struct account *account; /* This is NULL if it has neither a user nor a name. */
    TAILQ_ENTRY(session_extras) in_account;
    instant expires_at;            /* Its token expires then; with 0, never. */
    size_t max_frame, max_backlog; /* These apply if the session `has_own_limits`. */
    struct will *will;             /* This may be NULL. */
    struct session *successor; /* That session has this one's key, and waits for it to finish. */
    struct index watches;      /* These are in the order of their ids. */
    struct worker *worker;     /* These two are NULL until it serves a pattern, or makes a call. */
    struct caller *caller;
    LIST_HEAD(, ownership) owned; /* The local back end keeps these. */
    struct pace pace;             /* This applies while the connection `is_paced`. */
    uint32_t watch_count, served_count, complex_pattern_count;
    uint8_t predecessor_count; /* This many ended sessions with its key have yet to finish. */
    uint8_t ending_delays;     /* See broker_delay_ending(). */
    bool is_out_of_queue; /* It has ended, and is not in the queue of such while it is delayed. */
    bool is_key_registered;
    bool is_kicked;
    bool owns_shared_entries; /* It has stored an owned entry on a back plane at some time. */
    uint8_t bytes[];
};

/* A job is a request that takes several turns. The session's later requests wait until it ends. */
struct job {
    void (*step)(struct job *job);
    void (*end_now)(struct job *job); /* A restart calls this; with NULL, it saves the job. */
    size_t size;                      /* The job begins an allocation of this size. */
    uint64_t due_offset; /* The next step waits until the stream has been sent up to here. */
    size_t slice_bytes;  /* The last step queued this much, which ends at `due_offset`. */
    struct span cursor;  /* It has dealt with the names up to this one. */
};

struct session {
    /* What a delivery touches comes first. */
    struct crier_stream stream;
    struct connection *connection; /* This is NULL while the session lingers. */
    struct latest *latest;         /* These `latest` messages wait beside the stream; or NULL. */
    struct job *job;               /* This may be NULL. */
    struct sessions *all;
    uint64_t gap; /* This many messages were dropped since the last GAP. */
    uint8_t gather_ms;
    unsigned state : 2; /* This is an enum session_state. */
    bool echo : 1;
    bool wants_hold : 1;
    bool is_stalled : 1;      /* It held senders in vain, and has not caught up since. */
    bool has_unknown_gap : 1; /* A GAP of nil is due. */
    bool awaits_handles : 1;  /* It is not read until its kept handles are released. */
    bool closes_later : 1;    /* It was kicked, or memory ran out: it ends at its next timer. */
    bool has_own_limits : 1;
    bool has_rate : 1;        /* Its user has a max-rate or a max-byte-rate. */
    bool is_throttled : 1;    /* It is not read until its next timer. */
    bool was_passed_over : 1; /* As a worker, it could not be given a call that it serves. */

    uint8_t number[SESSION_NUMBER_SIZE]; /* It is big-endian, so that it sorts as a name. */
    struct peer_address address;
    uint32_t found_at; /* The router uses this while it searches. */
    uint64_t dropped;
    union {
        struct hold *hold;              /* While it is live: the senders that it holds, or NULL. */
        STAILQ_ENTRY(session) in_ended; /* Once it has ended: its place in the queue. */
    };
    struct index subscriptions;
    const struct user_desc *user;
    struct session_extras *extras; /* This may be NULL. */
    struct index_node by_number;
    uint32_t kept_handles;
    uint8_t id[CRIER_SESSION_ID_SIZE];

    struct timer timer; /* It is due no later than any deadline of the session or its connection. */
    uint32_t linger_ms, idle_ms;
    uint32_t pattern_count; /* This counts its subscriptions, watches and served patterns. */
    uint32_t charged;       /* See session_charge(). */
};

struct connection {
    struct session *session;
    bool is_in_prompt_queue : 1;
    unsigned slow_queue : 2; /* It is in this other queue too, or in NO_SLOW_QUEUE. */
    bool is_stranger : 1;    /* It has had a turn, and has not said HELLO yet. */
    bool is_heavy : 1;       /* Its input needs more than a prompt turn. */
    bool is_readable : 1;    /* Its layer may have bytes. */
    bool has_frames : 1;     /* `input` may hold whole frames. */
    bool is_paused : 1;      /* It is not being read. */
    bool wants_write : 1;    /* Its next turn writes. */
    bool wants_ack : 1;      /* If an ACK is owed, it goes with the next write. */
    bool is_blocked : 1;     /* Its layer takes no more. */
    bool has_unflushed : 1;  /* The last write was blocked, so the layer may still hold bytes. */
    bool is_broken : 1;      /* A write failed. It is still read: its last requests count. */
    bool has_spoken : 1;     /* It has sent more than a layer's handshake. */
    bool is_paced : 1;
    bool awaits_moment : 1; /* Its pace timer is set, because messages wait. */
    uint16_t layer_memory;  /* Its layers took this many times 16 bytes when last asked. */
    uint32_t caught_up_ms;  /* It last had no frame half read and no output blocked then. */

    struct layer *layer;
    union { /* A connection that is held, or has not said HELLO, takes no prompt turns. */
        TAILQ_ENTRY(connection) in_prompt_queue, in_hold, in_strangers;
    };
    TAILQ_ENTRY(connection) in_slow_queue;
    struct hold *held_by;         /* This may be NULL. */
    struct crier_chunk *input;    /* These bytes were read but not yet handled; or NULL. */
    struct crier_chunk *greeting; /* This is the unsent rest of HELLO's answer, or NULL. */
    instant timeout_start;        /* Input, a pause, a HELD and a closing write reset this. */
};

static inline bool session_is_resumable(const struct session *session)
{
    return session->linger_ms > 0;
}

static inline struct span session_name(const struct session *session)
{
    return session->extras != NULL ? session->extras->name : span_of("");
}

static inline struct span session_id(const struct session *session)
{
    return (struct span){session->id, sizeof(session->id)};
}

/* Returns the user's name, a NUL and the key; or an empty span if the session has no key. */
static inline struct span session_key(const struct session *session)
{
    return session->extras != NULL ? session->extras->by_key.name : span_of("");
}

/* Returns the name that the broker stamps on the messages of a live session. */
static inline struct span session_sender(const struct session *session)
{
    return session->user != NULL ? span_of(session->user->name) : session_name(session);
}

static inline size_t session_subscription_count(const struct session *session)
{
    const struct session_extras *extras = session->extras;
    return session->pattern_count -
           (extras != NULL ? extras->watch_count + extras->served_count : 0);
}

/* Returns whether the session's snapshot has yet to send what is cached under this topic. */
static inline bool session_has_yet_to_reach(const struct session *session, struct span topic)
{
    return span_compare(topic, session->job->cursor) > 0;
}

static inline size_t session_max_frame(const struct session *session)
{
    return session->has_own_limits && session->extras != NULL ? session->extras->max_frame
                                                              : session->all->limits.max_frame;
}

static inline size_t session_max_backlog(const struct session *session)
{
    return session->has_own_limits ? session->extras->max_backlog
                                   : session->all->limits.max_backlog;
}

/* Returns when the session's token expires, or NEVER. */
static inline instant session_expiry(const struct session *session)
{
    bool expires = session->extras != NULL && session->extras->expires_at != 0;
    return expires && session->state == SESSION_LIVE ? session->extras->expires_at : NEVER;
}

static inline bool session_is_kicked(const struct session *session)
{
    return session->extras != NULL && session->extras->is_kicked;
}

static inline struct will *session_will(const struct session *session)
{
    return session->extras != NULL ? session->extras->will : NULL;
}

/* This wraps around, so only a difference between two readings means anything. */
static inline uint32_t session_clock_ms(const struct sessions *all)
{
    return (uint32_t)(all->now / 1000);
}

static inline size_t session_layer_memory(const struct connection *connection)
{
    return (size_t)connection->layer_memory * 16;
}

static inline void session_count_refusal(struct sessions *all, enum crier_code code)
{
    all->total.refused++;
    all->total.refused_by_code[code]++;
}

static inline void session_spend_work(struct sessions *all, size_t work)
{
    all->work_left -= (int64_t)work;
}

static inline bool session_has_work_left(const struct sessions *all)
{
    return all->work_left > 0;
}

void session_init_all(struct sessions *all, const struct limits *limits, struct logger *logger);

uint64_t session_number(const struct session *session);
void session_encode_number(uint8_t out[SESSION_NUMBER_SIZE], uint64_t number);

/* Log a line that begins with who the client is. */
CRIER_PRINTF(3, 4)
void session_log(const struct session *session, enum log_level level, const char *format, ...);

/* Have session_on_timer() look at the session no later than `due`. */
void session_set_timer(struct session *session, instant due);

/* End the session at its next timer. Unlike ending it now, this is safe anywhere. */
void session_close_later(struct session *session);

/* Put the connection in the prompt queue, or in the slow queue that suits its state. */
void session_enqueue(struct connection *connection, bool promptly);
void session_leave_prompt_queue(struct connection *connection);
void session_leave_slow_queue(struct connection *connection);

void session_set_stranger(struct connection *connection, bool is_stranger);

/* Give the session's connection, if it has one, a turn in which it writes and may read on. */
void session_wake(struct session *session);

#endif
