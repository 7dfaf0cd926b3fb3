/*
 * requests.c - the requests that await an answer.
 */
#include "client/lib/requests.h"

#include <stdlib.h>

void crier_requests_free(struct crier_requests *requests)
{
    for (size_t i = 0; i < requests->count; i++) {
        crier_buffer_free(&requests->by_id[i]->subject);
        free(requests->by_id[i]);
    }
    free(requests->by_id);
}

static bool add_free_request(struct crier_requests *requests)
{
    if (requests->count == requests->capacity) {
        size_t capacity = requests->capacity > 0 ? 2 * requests->capacity : 16;
        void *by_id = realloc(requests->by_id, capacity * sizeof(struct crier_request *));
        if (by_id == NULL)
            return false;
        requests->by_id = by_id;
        requests->capacity = capacity;
    }
    struct crier_request *request = calloc(1, sizeof(*request));
    if (request == NULL)
        return false;
    requests->by_id[requests->count++] = request;
    request->id = (uint32_t)requests->count;
    LIST_INSERT_HEAD(&requests->free, request, link);
    return true;
}

static size_t limit_for(enum crier_op op)
{
    bool is_ours = op == CRIER_OP_PING || op == CRIER_OP_BYE || op == CRIER_OP_SUBSCRIBE;
    return CRIER_MAX_REQUESTS + (is_ours ? CRIER_SPARE_REQUESTS : 0);
}

int crier_request_new(struct crier_request **out, struct crier_requests *requests, enum crier_op op,
                      const char *subject)
{
    if (requests->in_use >= limit_for(op))
        return CRIER_EFULL;
    if (LIST_EMPTY(&requests->free) && !add_free_request(requests))
        return CRIER_ENOMEM;

    struct crier_request *request = LIST_FIRST(&requests->free);
    crier_buffer_clear(&request->subject);
    crier_buffer_append(&request->subject,
                        (struct span){(const uint8_t *)subject, strlen(subject) + 1});
    if (request->subject.failed)
        return CRIER_ENOMEM;

    LIST_REMOVE(request, link);
    requests->in_use++;
    request->op = op;
    request->in_session = false;
    *out = request;
    return 0;
}

void crier_request_release(struct crier_requests *requests, struct crier_request *request)
{
    if (request == NULL)
        return;
    crier_request_await(requests, request, NULL, NULL);
    request->op = 0;
    requests->in_use--;
    LIST_INSERT_HEAD(&requests->free, request, link);
}

struct crier_request *crier_request_find(const struct crier_requests *requests, size_t id)
{
    struct crier_request *request =
        id >= 1 && id <= requests->count ? requests->by_id[id - 1] : NULL;
    return request != NULL && request->op != 0 ? request : NULL;
}

void crier_request_await(struct crier_requests *requests, struct crier_request *request,
                         crier_reply_fn *on_reply, void *owner)
{
    if (request->on_reply != NULL)
        LIST_REMOVE(request, link);
    request->on_reply = on_reply;
    request->owner = owner;
    if (on_reply != NULL)
        LIST_INSERT_HEAD(&requests->awaited, request, link);
}

int crier_requests_disown(struct crier_requests *requests, const void *owner)
{
    int count = 0;
    struct crier_request *request, *next;
    for (request = LIST_FIRST(&requests->awaited); request != NULL; request = next) {
        next = LIST_NEXT(request, link);
        if (request->owner == owner) {
            crier_request_await(requests, request, NULL, NULL);
            count++;
        }
    }
    return count;
}
