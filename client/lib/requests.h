/*
 * requests.h - the requests that await an answer. A zeroed table is empty.
 *
 * An id is a place in the table, and is used again once its answer has come: ids stay short, and
 * steady traffic allocates nothing.
 */
#ifndef CRIER_LIB_REQUESTS_H
#define CRIER_LIB_REQUESTS_H

#include "proto/buffer.h"
#include "proto/frame.h"

#include <crier/crier.h>
#include <sys/queue.h>

enum {
    CRIER_MAX_REQUESTS = 1 << 18,
    CRIER_SPARE_REQUESTS = 1 << 10 /* Kept from the program, so that a PING can always be sent. */
};

struct crier_request {
    uint32_t id;
    enum crier_op op;            /* 0 while it is free. */
    bool in_session;             /* It has left the outbox, and ends with the session. */
    struct crier_buffer subject; /* The topic, pattern or listing, with a NUL after it. */
    crier_reply_fn *on_reply;    /* Or NULL. */
    void *owner;
    union {
        crier_handle replay_for; /* SUBSCRIBE */
        uint64_t offset;         /* PING, BYE: where it ends in the stream. */
    };
    LIST_ENTRY(crier_request) link; /* Of `free`; or of `awaited`, if it has an on_reply. */
};

struct crier_requests {
    struct crier_request **by_id; /* Id 1 comes first. */
    size_t count, capacity, in_use;
    LIST_HEAD(, crier_request) free, awaited;
};

void crier_requests_free(struct crier_requests *requests);

/* Returns 0, CRIER_EFULL or CRIER_ENOMEM. */
int crier_request_new(struct crier_request **out, struct crier_requests *requests, enum crier_op op,
                      const char *subject);

/* Accepts NULL. */
void crier_request_release(struct crier_requests *requests, struct crier_request *request);

/* NULL unless a request with this id is in use. */
struct crier_request *crier_request_find(const struct crier_requests *requests, size_t id);

/* Set the callback, or with NULL take it away. */
void crier_request_await(struct crier_requests *requests, struct crier_request *request,
                         crier_reply_fn *on_reply, void *owner);

/* Take away every callback of this owner. Returns their number. */
int crier_requests_disown(struct crier_requests *requests, const void *owner);

static inline const char *crier_request_subject(const struct crier_request *request)
{
    return (const char *)request->subject.data;
}

#endif
