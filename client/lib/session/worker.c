/*
 * worker.c - SERVE, UNSERVE and ANSWER.
 */
#include "client/lib/session/worker.h"

#include "client/lib/handlers/message.h"
#include "client/lib/session/control.h"
#include "client/lib/session/deferred.h"
#include "client/lib/session/outbox.h"
#include "client/lib/session/report.h"
#include "proto/pack.h"

#include <stdlib.h>

enum {
    MAX_HELD_CALLS = 1 << 14 /* A broker gives a worker 10,000 at most. */
};

struct service {
    crier_handle handle;
    crier_call_fn *on_call;
    void *owner;
    unsigned concurrency;
    bool is_in_session; /* The current session was sent a SERVE. */
    struct crier_deferred serve;
    struct crier_pattern_node *node;
    struct crier_list link;
};

struct crier_held_call {
    crier_call_id id; /* This is the serial number * MAX_HELD_CALLS + the index, or 0 if free. */
    uint32_t number;  /* The broker knows the call by this. */
    double deadline;
    size_t next_free; /* The last free slot links to `held_count`. */
};

static struct service *service_at(struct crier_list *node)
{
    return CRIER_ITEM(node, struct service, link);
}

static void free_service(struct crier_worker *worker, struct service *service)
{
    crier_deferred_cancel(&service->serve);
    crier_pattern_tree_remove(&worker->by_pattern, service->node);
    crier_list_remove(&service->link);
    worker->service_count--;
    free(service);
}

void crier_worker_init(struct crier_worker *worker, uint64_t seed)
{
    worker->by_pattern.seed = seed;
    crier_list_init(&worker->services);
}

void crier_worker_free(struct crier_worker *worker)
{
    for (struct crier_list *node = worker->services.next, *next; node != &worker->services;
         node = next) {
        next = node->next;
        free_service(worker, service_at(node));
    }
    free(worker->held);
}

/* ---- Services ---- */

static bool send_serve(struct crier_engine *engine, struct crier_deferred *deferred)
{
    struct service *service = CRIER_ITEM(deferred, struct service, serve);
    struct span pattern = crier_pattern_of(service->node);
    struct crier_request *request;
    if (crier_request_new(&request, &engine->requests, CRIER_OP_SERVE, pattern) < 0)
        return false;
    struct crier_buffer *frame = &engine->scratch;
    crier_frame_begin(frame, CRIER_OP_SERVE, request->id, 2);
    crier_pack_str(frame, pattern);
    crier_pack_map(frame, 1);
    crier_pack_uint_pair(frame, "concurrency", service->concurrency);
    service->is_in_session = true;
    return crier_send_scratch(engine, request);
}

static void fail_serve(struct crier_engine *engine, struct crier_deferred *deferred, int error)
{
    const struct service *service = CRIER_ITEM(deferred, struct service, serve);
    char pattern[CRIER_MAX_TOPIC + 1];
    crier_text_copy(pattern, sizeof(pattern), crier_pattern_of(service->node));
    crier_report_failure(engine, "serve", pattern, crier_failure(error));
}

static struct service *new_service(struct crier_engine *engine, struct span pattern)
{
    static const struct crier_deferred_ops ops = {CRIER_FEATURE_CALL, send_serve, fail_serve};
    struct service *service = calloc(1, sizeof(*service));
    if (service == NULL)
        return NULL;
    service->node = crier_pattern_tree_add(&engine->worker.by_pattern, pattern, service);
    if (service->node == NULL) {
        free(service);
        return NULL;
    }
    service->handle = ++engine->handlers.last_handle;
    service->serve.ops = &ops;
    crier_list_push_back(&engine->worker.services, &service->link);
    engine->worker.service_count++;
    return service;
}

crier_handle crier_service_add(struct crier_engine *engine, struct span pattern,
                               crier_call_fn *on_call, void *owner, unsigned concurrency)
{
    struct service *service = crier_pattern_tree_find(&engine->worker.by_pattern, pattern);
    if (service == NULL && engine->worker.service_count >= CRIER_MAX_SERVICES)
        return CRIER_EFULL;
    if (service == NULL)
        service = new_service(engine, pattern);
    if (service == NULL)
        return CRIER_ENOMEM;
    service->on_call = on_call;
    service->owner = owner;
    service->concurrency = concurrency;
    crier_defer(engine, &service->serve);
    return service->handle;
}

/* If memory is short for the UNSERVE, calls still come, and crier_worker_on_call() fails them. */
static void remove_service(struct crier_engine *engine, struct service *service)
{
    if (service->is_in_session && crier_stream_is_open(engine)) {
        crier_frame_begin(&engine->scratch, CRIER_OP_UNSERVE, 0, 1);
        crier_pack_str(&engine->scratch, crier_pattern_of(service->node));
        crier_send_scratch(engine, NULL);
        engine->handlers.version++; /* A barrier that is under way does not cover this frame. */
    }
    free_service(&engine->worker, service);
}

static struct service *find_service(const struct crier_worker *worker, crier_handle handle)
{
    const struct crier_list *services = &worker->services;
    for (struct crier_list *node = services->next; node != services; node = node->next)
        if (service_at(node)->handle == handle)
            return service_at(node);
    return NULL;
}

bool crier_service_find_owner(void **out, const struct crier_worker *worker, crier_handle handle)
{
    const struct service *service = find_service(worker, handle);
    if (service != NULL)
        *out = service->owner;
    return service != NULL;
}

int crier_service_remove(struct crier_engine *engine, crier_handle handle)
{
    struct service *service = find_service(&engine->worker, handle);
    if (service != NULL)
        remove_service(engine, service);
    return service != NULL;
}

int crier_services_remove_owner(struct crier_engine *engine, const void *owner)
{
    int count = 0;
    const struct crier_list *services = &engine->worker.services;
    for (struct crier_list *node = services->next, *next; node != services; node = next) {
        next = node->next;
        if (service_at(node)->owner == owner) {
            remove_service(engine, service_at(node));
            count++;
        }
    }
    return count;
}

void crier_worker_end_session(struct crier_engine *engine)
{
    struct crier_worker *worker = &engine->worker;
    worker->held_count = worker->first_free = 0;
    worker->last_serial_of_ended_session = worker->last_serial;
    worker->stale_before = engine->outbox.end;
    for (struct crier_list *node = worker->services.previous; node != &worker->services;
         node = node->previous) {
        service_at(node)->is_in_session = false;
        crier_defer_first(engine, &service_at(node)->serve);
    }
}

/* ---- Calls in hand ---- */

static bool add_free_slot(struct crier_worker *worker)
{
    if (worker->held_count == worker->held_capacity) {
        size_t capacity = worker->held_capacity > 0 ? 2 * worker->held_capacity : 16;
        void *held = capacity <= MAX_HELD_CALLS
                         ? realloc(worker->held, capacity * sizeof(*worker->held))
                         : NULL;
        if (held == NULL)
            return false;
        worker->held = held;
        worker->held_capacity = capacity;
    }
    worker->held[worker->held_count] =
        (struct crier_held_call){.next_free = worker->held_count + 1};
    worker->held_count++;
    return true;
}

/* Returns the call's id, or 0 if there is no space for it. */
static crier_call_id hold_call(struct crier_worker *worker, uint32_t number, double deadline)
{
    size_t index = worker->first_free;
    if (index == worker->held_count && !add_free_slot(worker))
        return 0;
    struct crier_held_call *call = &worker->held[index];
    worker->first_free = call->next_free;
    call->id = ++worker->last_serial * MAX_HELD_CALLS + (int64_t)index;
    call->number = number;
    call->deadline = deadline;
    return call->id;
}

/* A failure is small and there is one at most for each call, so the outbox takes it when full. */
static int queue_failure(struct crier_engine *engine, uint32_t number, const char *text)
{
    char plain[CRIER_MAX_FAILURE_TEXT + 1];
    crier_text_copy(plain, sizeof(plain), span_of(text));
    struct crier_buffer *frame = &engine->scratch;
    crier_frame_begin(frame, CRIER_OP_ANSWER, 0, 3);
    crier_pack_uint(frame, number);
    crier_pack_nil(frame);
    crier_pack_str(frame, span_of(plain));
    return crier_outbox_add_scratch(engine) ? 0 : CRIER_ENOMEM;
}

static void keep_oldest(void *value, void *context)
{
    struct service *service = value, **oldest = context;
    if (*oldest == NULL || service->handle < (*oldest)->handle)
        *oldest = service;
}

int crier_worker_on_call(struct crier_engine *engine, const struct crier_frame *frame)
{
    char topic[CRIER_MAX_TOPIC + 1];
    struct crier_sender sender;
    struct span fields = frame->fields;
    crier_message message;
    if (!crier_message_take(&message, topic, &fields, CRIER_FROM_CALL))
        return CRIER_EPROTOCOL;
    crier_message_read_meta(&message, &sender, fields);
    if (engine->is_closing)
        return 0; /* No answer could follow our BYE. The broker will say that we went away. */

    struct service *service = NULL;
    crier_pattern_tree_match(&engine->worker.by_pattern, span_of(topic), keep_oldest, &service);
    if (service == NULL)
        return queue_failure(engine, frame->id, CRIER_WORKER_NOT_SERVING);
    crier_call_id id =
        hold_call(&engine->worker, frame->id, engine->environment.now() + message.ttl);
    if (id == 0)
        return queue_failure(engine, frame->id, CRIER_WORKER_NO_MEMORY);
    if (crier_callback_begin_for(&engine->callbacks, service->handle))
        service->on_call(engine->callbacks.client, id, &message, service->owner);
    return 0;
}

static int queue_answer(struct crier_engine *engine, uint32_t number, const struct crier_args *args)
{
    struct crier_outgoing answer = {.op = CRIER_OP_ANSWER, .call = number, .args = *args};
    return crier_outbox_add_message(NULL, engine, &answer, 0, false);
}

int crier_worker_answer(struct crier_engine *engine, crier_call_id id,
                        const struct crier_args *args, const char *text)
{
    struct crier_worker *worker = &engine->worker;
    int64_t serial = id / MAX_HELD_CALLS;
    size_t index = (size_t)(id % MAX_HELD_CALLS);
    if (serial < 1 || serial > worker->last_serial)
        return CRIER_EINVAL;
    if (serial <= worker->last_serial_of_ended_session)
        return CRIER_ELATE;
    if (index >= worker->held_count || worker->held[index].id != id)
        return CRIER_EANSWERED;
    if (engine->is_closing)
        return CRIER_ECLOSED;

    /* The broker counts even a late call against our concurrency until we have answered it. */
    struct crier_held_call *call = &worker->held[index];
    bool is_late = engine->environment.now() > call->deadline;
    int rc = is_late        ? queue_failure(engine, call->number, "the worker answered too late")
             : args != NULL ? queue_answer(engine, call->number, args)
                            : queue_failure(engine, call->number, text);
    if (rc < 0)
        return rc;
    *call = (struct crier_held_call){.next_free = worker->first_free};
    worker->first_free = index;
    return is_late ? CRIER_ELATE : 0;
}
