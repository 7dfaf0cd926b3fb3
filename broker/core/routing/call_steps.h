/*
 * call_steps.h - a call's data, and the steps that calls.c and remote_calls.c take it through.
 */
#ifndef CRIER_BROKER_CALL_STEPS_H
#define CRIER_BROKER_CALL_STEPS_H

#include "broker/core/routing/workers.h"

enum {
    MAX_WAITING_KEY = CRIER_MAX_TOPIC + 1 + sizeof(uint64_t)
};

struct calls {
    struct workers workers;
    struct index waiting; /* These calls have no worker, and are in order of topic and then age. */
    struct timers timeouts;
    uint64_t last_serial;

    /* The rest is for calls across brokers; see remote_calls.h. */
    struct index sent;           /* Peers have these calls, which are in order of their peers. */
    TAILQ_HEAD(, call) unserved; /* These wait for a check of the peers' patterns. */
    uint64_t checks_begun, checks_done;
    struct span adoption_cursor; /* The first sendable pool has adopted the calls up to here. */
    uint8_t adoption_cursor_bytes[MAX_WAITING_KEY];
};

struct call_request {
    struct span topic, args;
    uint64_t timeout_ms;
    bool retry, is_from_peer;
};

/* This is a session's side of its calls. It outlives the session while any of them is open. */
struct caller {
    struct session *session; /* This is NULL once the session has ended. */
    struct account *account; /* From then on its calls count against this user; it may be NULL. */
    size_t open_count, open_bytes;
    uint8_t name_size;
    uint8_t name[];
};

/* This is a waiting call's place in the queue of one pool. */
struct place {
    struct index_node by_age;
    struct call *call;
    struct pool *pool;
    LIST_ENTRY(place) in_call;
};

struct call {
    struct index_node node;  /* It is among the waiting calls, the sent ones or a worker's. */
    uint32_t number;         /* Its worker knows it by this; 0 until it has had one. */
    struct caller *caller;   /* This is NULL once the call has had its outcome. */
    struct service *service; /* This is NULL unless a worker holds the call. */
    LIST_HEAD(, place) places;
    struct timer timeout;
    instant full_timeout; /* While a peer's call waits here, its timer is due before this; or 0. */

    /* A call that a peer has, or that came from a peer, is known there by these. */
    struct {
        uint64_t peer, serial;
    } remote;
    uint64_t check; /* An unserved call is routed again after this check. */
    TAILQ_ENTRY(call) in_unserved;
    struct reply_handle kept; /* This is kept during the check, so a PING follows `no_worker`. */

    uint32_t id, args_size;
    uint16_t topic_size;
    bool retry, is_waiting, is_sent, is_unserved, is_checked, is_from_peer;
    bool stays_here; /* Its topic is local, or it came from a peer. */
    uint8_t bytes[]; /* The topic, a NUL, the big-endian age, and the args. */
};

static inline struct sessions *sessions_of(const struct calls *calls)
{
    return calls->workers.router->all;
}

static inline size_t size_of_call(size_t topic_size, size_t args_size)
{
    return sizeof(struct call) + topic_size + 1 + sizeof(uint64_t) + args_size;
}

static inline struct span topic_of(const struct call *call)
{
    return (struct span){call->bytes, call->topic_size};
}

static inline struct span age_of(const struct call *call)
{
    return (struct span){call->bytes + call->topic_size + 1, sizeof(uint64_t)};
}

static inline struct span args_of(const struct call *call)
{
    return (struct span){span_end(age_of(call)), call->args_size};
}

static inline struct place *oldest_place(const struct pool *pool)
{
    return CONTAINER_OR_NULL(index_first(&pool->waiting), struct place, by_age);
}

/* These return NULL if memory is short. A caller without a session goes with its last call. */
struct caller *routing_new_caller(struct sessions *all, struct span name);
struct call *routing_new_call(struct calls *calls, struct caller *caller, uint32_t id,
                              const struct call_request *request);
void routing_free_caller_if_unused(struct sessions *all, struct caller *caller);

/* Returns the call that the worker holds under this number, or NULL. */
struct call *routing_find_held_call(const struct worker *worker, uint32_t number);

/*
 * Make the worker hold a call that has had its outcome. It counts against `service`, which is NULL
 * if that pattern is no longer served. Returns false if memory is short.
 */
bool routing_hold_late_call(struct worker *worker, struct service *service, uint32_t number);

/*
 * Put the calls that wait into the queue of a pattern that is newly served, beginning after
 * `*cursor`, which has space for MAX_WAITING_KEY bytes. Returns false if the turn ended first.
 */
bool routing_adopt_waiting_calls(struct calls *calls, struct pool *pool, struct span *cursor,
                                 uint8_t *cursor_bytes);

void routing_remove_place(struct sessions *all, struct place *place);

/* Take the call out of whichever queues it is in, or back from the peer that has it. */
void routing_detach_call(struct calls *calls, struct call *call);

/* Let a detached call wait in each pool that may serve it. */
void routing_queue_call(struct calls *calls, struct call *call);

/* Give an open, detached call to a worker, or let it wait, or fail it. */
void routing_route_call(struct calls *calls, struct call *call);
void routing_give_call(struct calls *calls, struct call *call, struct service *service);

/* Finish the call with an error, whose text is `cause` and then the topic. */
void routing_fail_call(struct calls *calls, struct call *call, enum crier_code code,
                       const char *cause);

/* Returns true, having failed the call, if its time is up. */
bool routing_expire_call(struct calls *calls, struct call *call);

/* Send the worker's answer or failure, or a broker's refusal, to whoever waits for it. */
void routing_send_outcome(struct calls *calls, const struct call *call, enum call_result result,
                          struct span body);

/* Call this once the outcome has been sent. The call must not be used afterwards. */
void routing_finish_call(struct calls *calls, struct call *call);

/* Route a detached call again if it may be retried, and otherwise fail it with `worker_lost`. */
void routing_lose_worker(struct calls *calls, struct call *call);

#endif
