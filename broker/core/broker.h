/*
 * broker.h - the broker's core, for the program that hosts it. It has no socket, clock or global.
 *
 * A host reports which connections can be read or written, and then calls broker_run(). The core
 * does the reading and writing itself, through each connection's layers, so that it can decide
 * whose turn it is. backend.h is the only other header that code outside the core includes.
 *
 * Each part below uses only those that are listed after it:
 *
 *     host.c, services.c    the functions of this header and of backend.h
 *     restart/              saving sessions, and restoring them in the next broker
 *     stopping.c            the steps of a stop
 *     drain.c               sending the clients to other brokers
 *     scheduler.c           whose turn it is, and for how long
 *     pressure.c            staying within the memory limit
 *     ops/       ops_       from bytes to requests, and one file for each operation
 *     cache/     cache_     entries, their journal, and the local back end
 *     routing/   routing_   topics, subscriptions, delivery, watches and calls
 *     session/   session_   a client's life: its connection, outbox, holds and replies
 *     auth/      auth_      users and their rights
 *
 * A DISPATCH goes through ops/input.c, ops/dispatch.c, routing/deliver.c and session/outbox.c, and
 * is written to its receiver by session/connection.c.
 */
#ifndef CRIER_BROKER_BROKER_H
#define CRIER_BROKER_BROKER_H

#include "broker/base/log.h"
#include "broker/base/peer_address.h"
#include "broker/base/timers.h"
#include "proto/error.h"

struct broker;

/* ---- A broker's life ---- */

/* See crierd(8). The host ensures that 1 KiB <= max_frame <= max_backlog <= max_memory. */
struct limits {
    size_t max_frame; /* This is at most 1 GiB. */
    size_t max_backlog;
    size_t max_cache;
    size_t max_memory; /* This includes the cache. */
    uint32_t max_hold_ms;
    uint32_t max_clients;
    uint32_t max_subscriptions; /* This limit applies to each client. */
    uint32_t max_complex_patterns;
    uint32_t max_linger_ms;
};

static inline struct limits limits_default(void)
{
    return (struct limits){
        .max_frame = 1 << 20,
        .max_backlog = 16 << 20,
        .max_cache = 256 << 20,
        .max_memory = 1 << 30,
        .max_hold_ms = 250,
        .max_clients = 100000,
        .max_subscriptions = 100000,
        .max_complex_patterns = 8192,
        .max_linger_ms = 300000,
    };
}

struct broker_desc {
    struct limits limits;
    size_t host_memory; /* The host itself takes this much of max_memory. */
    struct logger *logger;
    void (*random)(void *out, size_t size); /* It must be unpredictable: it makes session ids. */
    instant (*clock)(void);
    uint64_t (*wall_clock)(void); /* It returns the microseconds since 1970. */
    void (*trim_heap)(void);      /* It gives freed memory back to the system. It may be NULL. */
};

/* Returns NULL if memory is short. */
struct broker *broker_new(const struct broker_desc *desc);

/* Closes the connections that are left. Accepts NULL. */
void broker_free(struct broker *broker);

/*
 * Do a few milliseconds of the work that is due. Returns when to call again. That is AT_ONCE if
 * work is left, but even then the host first looks for new events.
 */
instant broker_run(struct broker *broker);

/*
 * Take no more requests. Once the back end has finished those that were taken, every session ends
 * with `shutting_down` and no will. Go on calling broker_run() until broker_has_stopped().
 */
void broker_stop(struct broker *broker);
bool broker_has_stopped(const struct broker *broker);

/* Stop without waiting any longer. Only the back end may still have work afterwards. */
void broker_stop_now(struct broker *broker);

/* ---- Draining ---- */

enum {
    MAX_DRAIN_OVERRUN_MS = 10000 /* The last client to be picked may take this long to leave. */
};

/* Refuse new sessions for good, and send the clients away over this time. Repeats do nothing. */
void broker_drain(struct broker *broker, uint32_t duration_ms);

/* Returns whether the drain has no session left, or none that is worth waiting for. */
bool broker_is_drained(const struct broker *broker);

/* ---- Keeping sessions across a restart. This needs the core's own back end. ---- */

enum {
    SAVED_SESSIONS_FORMAT = 1
};

/* From now on, a stop only disconnects the resumable sessions, so that they can be saved. */
void broker_keep_sessions(struct broker *broker);

/* Returns whether such a stop waits only for clients to read their last frames. */
bool broker_is_ready_to_save(const struct broker *broker);

struct byte_sink {
    void (*write)(struct byte_sink *sink, struct span bytes);
};

/* Call this after broker_stop_now(), once the disk has finished. False if memory is short. */
bool broker_save_sessions(struct broker *broker, struct byte_sink *sink);

/*
 * Carry on with saved sessions, in a broker that has its users and its cache and has had no client.
 * Any bytes are safe. Returns NULL, or else why no session was restored.
 */
const char *broker_restore_sessions(struct broker *broker, struct span saved);

/* ---- Connections ---- */

struct layer_read {
    size_t size;
    size_t overhead;    /* The read also took this many bytes of WebSocket's own framing. */
    bool has_unflushed; /* The layer's own answer is blocked: write again once that can be done. */
    const struct peer_address *address; /* A PROXY header has just named the client; or NULL. */
    bool has_more;       /* Read again, without waiting for the connection to become readable. */
    const char *ended;   /* With a size of 0: why nothing more will come. Each read repeats it. */
    bool has_failed;     /* It ended because the peer broke this layer's own protocol. */
    const char *refusal; /* The peer speaks the wrong protocol, and is to be told this. */
};

struct layer_write {
    size_t size;
    bool is_blocked; /* The host will call broker_on_writable(). */
    bool has_failed; /* Nothing will ever be taken again. */
};

/*
 * A connection is a stack of layers, each of which is a byte stream: a socket, perhaps TLS on top
 * of that, and so on. The core sees only the top one, and finds the frames in what it carries.
 */
struct layer {
    const struct layer_ops *ops;
};

struct layer_ops {
    struct layer_read (*read)(struct layer *layer, uint8_t *space, size_t size);

    /* What a layer takes, it keeps. With no parts, it only passes on what it took earlier. */
    struct layer_write (*write)(struct layer *layer, const struct span *parts, size_t count);

    /* Returns the memory that this layer and those below it take. */
    size_t (*memory)(const struct layer *layer);

    /* Free this layer and those below it. If `gently`, let what was written arrive first. */
    void (*close)(struct layer *layer, bool gently);
};

struct connection;

/*
 * The core serves the connection until it closes the layer, which it does only in broker_run() and
 * broker_free(). Returns NULL, and leaves the layer open, if memory is short.
 */
struct connection *broker_accept(struct broker *broker, struct layer *layer,
                                 const struct peer_address *address);

/* These only take note. The core reads in the connection's turn, which may be much later. */
void broker_on_readable(struct connection *connection);
void broker_on_writable(struct connection *connection);

/* ---- Users. These are defined in auth/, but for broker_set_users(). ---- */

enum right {
    RIGHT_READ,
    RIGHT_DISPATCH,
    RIGHT_CACHE,
    RIGHT_TAKE,
    RIGHT_CALL,
    RIGHT_SERVE,
    RIGHT_COUNT
};

enum {
    MAX_RULES = 1000 /* A user, a role, and a role with a token's claims filled in have no more. */
};

/* See crierd.conf(5). A limit of 0 means that there is none but the broker's own. */
struct user_limits {
    size_t max_cache, max_byte_rate, max_frame, max_backlog;
    uint32_t max_sessions, max_subscriptions, max_rate;
};

/* Only a token's SHA-256 is kept. */
struct token_digest {
    uint8_t bytes[32];
};

struct user_desc {
    const char *name;
    struct token_digest digest;
    struct span rules[RIGHT_COUNT]; /* Each holds valid patterns, with a NUL after each pattern. */
    struct user_limits limits;
    bool may_hold, may_inspect, is_admin;
};

/* A set of users also holds the keys and the roles that admit the bearers of signed tokens. */
struct users;
struct role;

/* A name is one topic level, so that it cannot widen a rule that it is put into. */
#define USER_NAME_RULE \
    "1 to 128 bytes of UTF-8, with no /, +, # or control character, and no $ first"
bool broker_is_user_name(struct span name);

struct token_digest broker_digest_token(struct span token);

/* Returns an empty set, or NULL if memory is short. */
struct users *broker_users_new(void);
void broker_users_free(struct users *users); /* Accepts NULL. */

/* Copy in a user whose name and digest are both new. Returns false if memory is short. */
bool broker_users_add(struct users *users, const struct user_desc *user);

/* These return NULL where there is no such user. broker_users_next() goes by name, from NULL. */
const struct user_desc *broker_users_find(const struct users *users, const char *name);
const struct user_desc *broker_users_find_digest(const struct users *users,
                                                 const struct token_digest *digest);
const struct user_desc *broker_users_next(const struct users *users, const struct user_desc *user);
size_t broker_users_count(const struct users *users); /* This counts roles too. Accepts NULL. */

enum key_format {
    KEY_SECRET,
    KEY_PEM, /* This is one public key or certificate. */
    KEY_JWK_SET,
};

/* This says what was added, such as "ES256", or else why nothing was. It never quotes a secret. */
struct key_report {
    char text[256];
};

/* Accept the tokens that these keys verify. After a failure, the set can only be freed. */
bool broker_users_add_keys(struct users *users, enum key_format format, struct span bytes,
                           struct key_report *report);

/* Call this at most once. An empty string is not set. Returns false if memory is short. */
bool broker_users_expect_claims(struct users *users, const char *issuer, const char *audience,
                                const char *default_role);

/* Add an empty role with a new name. The set owns it. Returns NULL if memory is short. */
struct role *broker_users_add_role(struct users *users, const char *name);
bool broker_users_have_role(const struct users *users, const char *name);

/* `rights` has the bit 1 << RIGHT for each right. Returns NULL, or what is wrong with the rule. */
const char *broker_role_add_rule(struct role *role, unsigned rights, const char *pattern);

/* Give a role the limits and the switches of `user`. */
void broker_role_set_limits(struct role *role, const struct user_desc *user);

/*
 * The broker takes `users` (with NULL, anyone may do anything) and frees the earlier ones. A
 * session whose token no longer names its user ends with `denied`. The others go on, but get an
 * ERROR for each subscription or will that their new rules forbid.
 */
void broker_set_users(struct broker *broker, struct users *users);

/* ---- Stats, for INSPECT and for metrics ---- */

enum health {
    HEALTH_NONE, /* It is not configured. */
    HEALTH_OK,
    HEALTH_FAILING,
};

/* These only ever grow. */
struct counters {
    uint64_t connections; /* Connections accepted. */
    uint64_t resumed;     /* Sessions resumed. */
    uint64_t restored;    /* Sessions taken over from the last broker. */
    uint64_t drained;     /* Clients that a drain has sent away. */
    uint64_t refused;     /* Requests that got an ERROR. */
    uint64_t refused_by_code[CRIER_CODE_COUNT];
    uint64_t throttled; /* Times that a client had to wait for its user's rate. */
    uint64_t holds;     /* Times that a slow client began to hold its senders. */
    uint64_t dispatched, delivered, unheard, dropped;
    uint64_t bytes_received, bytes_sent;
};

struct stats {
    struct counters total;
    uint64_t uptime_ms;
    uint64_t clients; /* This includes the sessions that linger. */
    uint64_t subscriptions, topics;
    uint64_t cached, cache_bytes;
    uint64_t local_cache_bytes; /* This much of the cache is not on a back plane. */
    uint64_t memory_bytes;      /* This is what max_memory bounds. */
    enum health disk, backplane;
    bool is_draining;
};

/* This is defined in ops/inspect.c. */
struct stats broker_stats(const struct broker *broker);
const struct limits *broker_limits(const struct broker *broker);
struct logger *broker_logger(const struct broker *broker);

#endif
