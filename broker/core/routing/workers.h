/*
 * workers.h - who serves which patterns, and which worker a call goes to.
 */
#ifndef CRIER_BROKER_WORKERS_H
#define CRIER_BROKER_WORKERS_H

#include "broker/core/routing/router.h"

/* These limits apply to each worker. */
enum {
    MAX_HELD_CALLS = 10000,
    MAX_SERVED_PATTERNS = 10000,
};

enum adoption {
    ADOPTION_DONE,
    ADOPTION_DUE,
    ADOPTION_BEGUN,
};

/*
 * A pool is this broker's workers of one pattern, and the calls that wait for one of them. A peer
 * pool stands for the other brokers' workers in the same way, and has no services.
 */
struct pool {
    struct pattern_group group;
    LIST_HEAD(, service) services;
    struct index waiting; /* The oldest call comes first. */
    STAILQ_ENTRY(pool) in_closed;

    bool is_awaited_by_peer; /* The back end is to be told when a peer's call can be taken. */
    instant peer_turn_until; /* Until then, one call of a peer may wait here. */

    bool is_of_peers;
    bool is_sendable;       /* A peer may have capacity for the calls that wait. */
    enum adoption adoption; /* A peer's new pattern has to take in the calls that already wait. */
    TAILQ_ENTRY(pool) in_sendable;
};

/* A service is one worker's serving of one pattern. It stays allocated while it has open calls. */
struct service {
    struct index_node by_pattern; /* This is its place among its worker's services. */
    uint32_t concurrency;
    struct pool *pool; /* This is NULL once the pattern is no longer served. */
    LIST_ENTRY(service) in_pool;
    struct worker *worker;
    uint32_t open;
    uint64_t answered;
};

struct worker {
    struct session *session;
    struct index services;
    struct index held; /* These are its unanswered calls, by number. */
    uint32_t held_count, last_number;
    uint64_t last_turn; /* Among equals, the worker whose last call is longest ago is picked. */
    bool is_hungry;
    bool is_leaving; /* A drain is about to send it away, so it gets no new calls. */
    TAILQ_ENTRY(worker) in_hungry;
};

struct workers {
    struct router *router;
    struct crier_pattern_tree pools, peer_pools;
    STAILQ_HEAD(, pool) closed;  /* Nobody serves these any more, but calls still wait in them. */
    TAILQ_HEAD(, worker) hungry; /* These may have capacity for calls that wait. */
    TAILQ_HEAD(, pool) sendable;
    uint64_t last_turn;
};

static inline struct worker *routing_worker_of(const struct session *session)
{
    return session->extras != NULL ? session->extras->worker : NULL;
}

/* Returns the session's worker, which it allocates if need be; or NULL if memory is short. */
struct worker *routing_open_worker(struct session *session);

/* These return NULL where there is no such service. An empty `after` gives the first. */
struct service *routing_find_service(const struct session *session, struct span pattern);
struct service *routing_service_after(const struct session *session, struct span after);

/* Serve a new pattern, with no capacity yet; or refuse, and return NULL. */
struct service *routing_serve(struct workers *workers, struct reply_handle handle,
                              struct span pattern);
void routing_unserve(struct workers *workers, struct service *service);

/* A call that counted against this service no longer does. */
void routing_release_service(struct workers *workers, struct service *service);

/* Free the worker of a session that serves nothing and holds no call. */
void routing_free_worker(struct workers *workers, struct worker *worker);

/* Returns whether the service can be given a call now. If only its worker cannot, that is noted. */
bool routing_has_capacity(const struct service *service);

struct choice {
    struct service *service; /* This is NULL if the call has to wait. */
    size_t pool_count;       /* This many of this broker's pools match the topic. */
};

/* Pick the worker with the fewest unanswered calls among those that have capacity. */
struct choice routing_choose_worker(struct workers *workers, struct span topic);

bool routing_is_served_by_peer(struct workers *workers, struct span topic);

/* Put a worker in the queue of those that may have capacity, or take it out. */
void routing_set_hungry(struct workers *workers, struct worker *worker, bool is_hungry);

/* Put a pool in the queue of those whose calls a peer may have capacity for, or take it out. */
void routing_set_sendable(struct workers *workers, struct pool *pool, bool is_sendable);

/* If a peer awaits capacity in the service's pool, and the service has some, tell the back end. */
void routing_announce_capacity(struct workers *workers, const struct service *service);

/* One of this broker's calls has taken a worker of the pool, so a peer that waits is next. */
void routing_offer_peer_turn(struct workers *workers, struct pool *pool);

/* Returns whether a peer's call to this pattern may wait here. Each offer allows one. */
bool routing_take_peer_turn(struct workers *workers, struct span pattern);

/* These are described in backend.h, under the same names with broker_ in place of routing_. */
bool routing_add_remote_pattern(struct workers *workers, struct span pattern);
void routing_remove_remote_pattern(struct workers *workers, struct span pattern);
void routing_await_capacity(struct workers *workers, struct span pattern);

#endif
