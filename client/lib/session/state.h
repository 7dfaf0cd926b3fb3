/*
 * state.h - the data of the session engine, which the modules of this folder share.
 *
 * It declares no functions. engine.h has the map of the modules.
 */
#ifndef CRIER_SESSION_STATE_H
#define CRIER_SESSION_STATE_H

#include "client/lib/handlers/delivery.h"
#include "client/lib/session/encode.h"
#include "client/lib/session/pacer.h"
#include "client/lib/session/queue.h"
#include "client/lib/session/requests.h"
#include "client/lib/session/servers.h"
#include "client/lib/transport/transport.h"
#include "proto/stream.h"

/* A clock returns seconds, and never goes back. */
typedef double crier_clock(void);

#define CRIER_COARSE_CLOCK_LAG 0.01

/* All that the engine takes from outside. A test can supply its own, and replay a run exactly. */
struct crier_environment {
    struct crier_transport *transport;
    crier_clock *now;
    uint64_t seed;
    crier_clock *now_coarse; /* A cheaper clock that may lag by CRIER_COARSE_CLOCK_LAG, or NULL. */
};

enum crier_phase {
    CRIER_PHASE_CONNECTING, /* The transport is not open. It may be waiting for a server's turn. */
    CRIER_PHASE_HELLO,      /* HELLO is not answered yet. */
    CRIER_PHASE_RECOVERING, /* The broker began a new session, and we still clear up the last. */
    CRIER_PHASE_ONLINE,
    CRIER_PHASE_ENDED, /* There will be no other session: it was replaced or kicked, or said BYE. */
};

/* What a broker may list as its `features`. A set of them is a mask of these bits. */
enum crier_feature {
    CRIER_FEATURE_META = 1 << 0,
    CRIER_FEATURE_CALL = 1 << 1,
    CRIER_FEATURE_WATCH = 1 << 2, /* This includes versions, history and owned entries. */
    CRIER_FEATURE_WILL = 1 << 3,
    CRIER_FEATURE_AUTH = 1 << 4, /* This includes KICK. */
    CRIER_FEATURE_PACE = 1 << 5,
};

struct crier_deferred;

struct crier_deferred_ops {
    unsigned features; /* The broker must have these. */
    /* Build the frame and add it to the stream. Returns false if memory or an id is lacking. */
    bool (*send)(struct crier_engine *engine, struct crier_deferred *deferred);
    /* This session cannot take the frame. Unlike `send`, this may run callbacks. */
    void (*fail)(struct crier_engine *engine, struct crier_deferred *deferred, int error);
};

/* A frame that is built only when its turn comes. See deferred.h. */
struct crier_deferred {
    const struct crier_deferred_ops *ops;
    bool is_waiting;
    uint64_t position; /* It goes out after this much of the outbox. */
    size_t max_size;   /* This is 0 for a frame that any broker takes. */
    struct crier_list link;
};

struct crier_setting_value {
    struct crier_buffer packed; /* This is empty if there is none. */
    double expiry;              /* When a token expires, or 0 if that is not known. */
};

/* The token or the will: HELLO states it, and a request changes it during a session. */
struct crier_setting {
    struct crier_setting_value newest, accepted;
    uint64_t serial, serial_in_hello; /* The serial number counts the changes. */
    struct crier_deferred change;
};

struct crier_settings {
    struct crier_setting token, will;
    double warning_time; /* When CRIER_TOKEN_EXPIRING is due. */
};

struct crier_calls {
    struct crier_list open; /* The requests, in the order of their deadlines. */
    size_t count;
};

struct crier_worker {
    struct crier_pattern_tree by_pattern;
    struct crier_list services;
    size_t service_count;
    struct crier_held_call *held; /* A call's id contains its index here. */
    size_t held_count, held_capacity, first_free;
    int64_t last_serial, last_serial_of_ended_session;
    uint64_t stale_before; /* An ANSWER before this position in the outbox is for an old session. */
};

struct crier_watches {
    struct crier_table by_handle;
    struct crier_list all;
    struct crier_list sweeping; /* These have their snapshot, and still remove stale entries. */
    struct crier_list ended;    /* These are freed a few entries at a time. */
};

struct crier_owned_entries {
    struct crier_table by_topic;
    struct crier_list all;
};

struct crier_updates {
    struct crier_list all;    /* From oldest to newest. */
    struct crier_list paused; /* These go on at a set time, and are in the order of those times. */
    size_t count;
    size_t postponed_count; /* These wait for the program to take their events. */
    struct crier_buffer draft_space;
};

/* The copy that the events of one message share. */
struct crier_delivery_copy {
    uint64_t serial;
    const crier_message *message;
    struct crier_chunk *chunk;
};

struct crier_events {
    bool is_full;
    size_t count;
    struct crier_queue queue;
    struct crier_list replies; /* A reply has no handle, so it is found here by its owner. */
    struct crier_delivery_copy copy;
    struct crier_record *taken; /* The program may still be reading this record, unless NULL. */
    struct crier_chunk *taken_chunk;
};

struct crier_session {
    struct crier_stream stream;
    uint64_t number; /* How many sessions have begun, this one included. */
    bool is_resumable;
    bool was_stopped; /* The broker stopped, and carried out nothing that is not acknowledged. */
    uint8_t id[CRIER_SESSION_ID_SIZE];
    size_t max_frame, max_send; /* The limits on the frames that we receive and send. */
    unsigned features;
};

struct crier_hello {
    struct crier_buffer options; /* The packed options that are the same in every HELLO. */
    size_t option_count;
    struct crier_buffer frame;
    struct span unwritten; /* The rest of that frame. */
};

struct crier_heartbeat {
    double period, next_tick, next_ping;
    double silence;   /* The time since the last sign of life, counted in ticks. */
    uint32_t ping_id; /* The PING that is not answered yet, or 0. */
    bool is_stalled;
};

struct crier_pacing {
    bool is_awake;         /* Messages have come lately, or the broker is still pacing. */
    bool is_off;           /* This client is never paced. */
    bool has_urgent_frame; /* This poll read a frame that a broker writes at once. */
    size_t bytes;          /* This poll read this much that a broker may hold back. */
    unsigned quiet_polls;  /* This many polls in a row read none of that. */
    double hello_time;
    uint64_t last_pace_end; /* The offset in the stream at which the newest PACE ends. */
    struct crier_pacer pacer;
};

/* The PING of crier_sync(), or the BYE of crier_close(). */
struct crier_barrier {
    enum {
        CRIER_BARRIER_NONE,
        CRIER_BARRIER_WANTED,
        CRIER_BARRIER_SENT,
        CRIER_BARRIER_PASSED
    } state;
    uint32_t id;
    uint64_t position; /* It goes out after this much of the outbox. */
    uint64_t version;  /* It covers this version of the handlers. */
    unsigned ticks;    /* Heartbeat ticks since it was passed. */
};

struct crier_inbox {
    struct crier_buffer bytes;
    size_t used; /* The bytes before this offset have been acted on. */
};

/* The work that follows the end of a session. */
struct crier_recovery {
    enum {
        CRIER_RECOVERY_DONE,
        CRIER_RECOVERY_SORT_FRAMES,
        CRIER_RECOVERY_FAIL_IN_DOUBT,
        CRIER_RECOVERY_EMPTY_OUTBOX,
        CRIER_RECOVERY_FAIL_UNSENT,
    } stage;
    int final_error; /* If this is not 0, no session follows, and all that waits fails with it. */
    struct crier_stream_walk walk;
    struct crier_queue unread; /* The frames that the next session must send. */
    size_t in_doubt, unsent;   /* Both count the frames that have no request. */
};

struct crier_engine {
    struct crier_environment environment;
    crier_options options; /* Defaults are filled in, and the strings are NULL. */
    enum crier_phase phase;
    bool is_closing;
    bool has_more; /* The last step ran out of time, and the next can go on without waiting. */

    struct crier_servers servers;
    struct crier_fault endpoint_error; /* Why the current server's endpoints have failed so far. */
    struct crier_hello hello;
    struct crier_settings settings;
    struct crier_session session;
    struct crier_heartbeat heartbeat;
    struct crier_pacing pacing;
    struct crier_barrier barrier;
    struct crier_recovery recovery;

    struct crier_pool pool;
    struct crier_queue outbox;   /* The program's frames that no session has taken yet. */
    struct crier_queue local;    /* The program's messages that wait for local echo. */
    struct crier_list deferred;  /* In the order of their positions. */
    struct crier_buffer scratch; /* One frame at a time is built here. */
    bool is_writer_stuck;        /* The writer lacked memory or an id, or met a frame to drop. */
    struct crier_inbox inbox;

    struct crier_requests requests;
    struct crier_handlers handlers;
    struct crier_delivery delivery;
    struct crier_callbacks callbacks;
    struct crier_events events;

    struct crier_calls calls;
    struct crier_worker worker;
    struct crier_watches watches;
    struct crier_owned_entries owned;
    struct crier_updates updates;

    /* Since the last crier_sync(): the first failure, and the messages refused or in doubt. */
    int first_failure;
    size_t lost;
};

#endif
