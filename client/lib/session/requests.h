/*
 * requests.h - the requests that await an answer.
 *
 * An id is an index into the table, and is used again once its answer has come. So ids stay short,
 * and steady traffic allocates nothing.
 */
#ifndef CRIER_SESSION_REQUESTS_H
#define CRIER_SESSION_REQUESTS_H

#include "client/lib/handlers/callbacks.h"
#include "client/lib/handlers/list.h"
#include "proto/buffer.h"
#include "proto/frame.h"

#include <crier/crier.h>

enum {
    CRIER_MAX_REQUESTS = 1 << 18,
    CRIER_RESERVED_REQUESTS = 1 << 10 /* The library may use this many more for itself. */
};

enum crier_request_state {
    CRIER_REQUEST_FREE,
    CRIER_REQUEST_QUEUED,     /* Its frame is in the outbox, and outlives the session. */
    CRIER_REQUEST_IN_SESSION, /* Its frame has gone into the session's stream. */
    CRIER_REQUEST_STATES
};

struct crier_engine;
struct crier_request;

/* The module that made a request hears of its outcome through this, before the program does. */
typedef void crier_done_fn(struct crier_engine *engine, struct crier_request *request,
                           struct crier_outcome outcome);

struct crier_request {
    uint32_t id;
    enum crier_op op;
    enum crier_request_state state;
    struct crier_buffer subject; /* The topic or the like, a NUL, and then any attachment. */
    unsigned features;           /* The broker must have these. */
    bool is_message;             /* Its loss is counted: see crier_op_is_message(). */
    bool is_from_outbox;         /* It goes to the next session if this one never read it. */
    bool is_quiet;               /* A refusal is left to `on_done`, and not reported. */
    bool is_withdrawn;           /* Its frame is dropped if it has not been sent yet. */
    crier_done_fn *on_done;      /* This may be NULL. */
    void *context;               /* This is for `on_done`. */
    crier_reply_fn *on_reply;    /* This may be NULL. */
    void *owner;
    union {
        crier_handle replay_for; /* A SUBSCRIBE replays for this handler, unless it is 0. */
        uint64_t offset;         /* A PING or BYE ends at this offset in the stream. */
        bool is_answered;        /* A WATCH has had its OK, and only reserves its id now. */
        struct {
            double deadline;
            struct crier_list link;
        } call;
        struct {
            double ttl;
            unsigned flags;
            bool is_conditional;
            bool echoes_on_ok;
        } store; /* A CACHE or PULL. */
        struct {
            uint64_t serial;
            double expiry;
        } setting; /* A WILL or AUTH. */
    };
    struct crier_list state_link, awaited_link;
};

struct crier_requests {
    struct crier_request **by_id; /* Id 1 comes first. */
    size_t count, capacity, in_use;
    struct crier_list by_state[CRIER_REQUEST_STATES];
    size_t messages[CRIER_REQUEST_STATES]; /* How many in each state are messages. */
    struct crier_list awaited;             /* These have an on_reply. */
};

/* A "message" is a request of the program's that changes something, so its loss is counted. */
static inline bool crier_op_is_message(enum crier_op op)
{
    return op == CRIER_OP_DISPATCH || op == CRIER_OP_CACHE || op == CRIER_OP_PULL ||
           op == CRIER_OP_KICK;
}

/* These frames of the program's have the id 0, so no request stands for them. */
static inline bool crier_op_has_no_request(enum crier_op op)
{
    return op == CRIER_OP_DISPATCH || op == CRIER_OP_ANSWER;
}

void crier_requests_init(struct crier_requests *requests);
void crier_requests_free(struct crier_requests *requests);

/* The new request is CRIER_REQUEST_QUEUED. Returns 0, CRIER_EFULL or CRIER_ENOMEM. */
int crier_request_new(struct crier_request **out, struct crier_requests *requests, enum crier_op op,
                      struct span subject);

/* Leave it to `on_done` alone to report or count this request's failure. */
void crier_request_make_quiet(struct crier_requests *requests, struct crier_request *request,
                              crier_done_fn *on_done, void *context);

/* Both accept NULL. */
void crier_request_move(struct crier_requests *requests, struct crier_request *request,
                        enum crier_request_state state);
void crier_request_release(struct crier_requests *requests, struct crier_request *request);

/* Returns NULL unless a request with this id is in use. */
struct crier_request *crier_request_find(const struct crier_requests *requests, size_t id);

/* Returns the request that has been in this state for longest, or NULL. */
struct crier_request *crier_request_oldest(const struct crier_requests *requests,
                                           enum crier_request_state state);

/* Set the callback, or remove it with NULL. */
void crier_request_set_callback(struct crier_requests *requests, struct crier_request *request,
                                crier_reply_fn *on_reply, void *owner);

/* Remove every callback of this owner, and return how many there were. */
int crier_requests_remove_owner(struct crier_requests *requests, const void *owner);

static inline const char *crier_request_subject(const struct crier_request *request)
{
    return (const char *)request->subject.data;
}

/* Returns what was appended to the subject after its NUL. */
static inline struct span crier_request_attachment(const struct crier_request *request)
{
    return span_skip(crier_buffer_span(&request->subject),
                     strlen(crier_request_subject(request)) + 1);
}

#endif
