/*
 * watches.c - WATCH and UNWATCH, and the events that the program hears.
 */
#include "client/lib/session/watches.h"

#include "client/lib/session/control.h"
#include "client/lib/session/deferred.h"
#include "client/lib/session/events.h"
#include "client/lib/session/outbox.h"
#include "client/lib/session/report.h"
#include "proto/pack.h"

#include <stdlib.h>

static struct crier_watch *watch_at(struct crier_list *node)
{
    return CRIER_ITEM(node, struct crier_watch, link);
}

static void free_watch(struct crier_watch *watch)
{
    crier_list_remove(&watch->link);
    crier_mirror_free(&watch->mirror);
    free(watch);
}

void crier_watches_init(struct crier_watches *watches)
{
    crier_list_init(&watches->all);
    crier_list_init(&watches->sweeping);
    crier_list_init(&watches->ended);
}

void crier_watches_free(struct crier_watches *watches)
{
    crier_list_take_all(&watches->ended, &watches->all);
    for (struct crier_list *node = watches->ended.next, *next; node != &watches->ended;
         node = next) {
        next = node->next;
        free_watch(watch_at(node));
    }
    crier_table_free(&watches->by_handle);
}

/* ---- Events ---- */

static void tell_owner(struct crier_engine *engine, const struct crier_watch *watch,
                       crier_watch_event event, const crier_message *entry)
{
    if (watch->on_own_event != NULL)
        watch->on_own_event(engine, event, entry, watch->owner);
    else if (watch->on_event != NULL && crier_callback_begin_for(&engine->callbacks, watch->handle))
        watch->on_event(engine->callbacks.client, event, entry, watch->owner);
}

static void tell_state(struct crier_engine *engine, const struct crier_watch *watch,
                       crier_watch_event event)
{
    crier_message message;
    crier_message_init_empty(&message, watch->pattern, CRIER_FROM_WATCH);
    tell_owner(engine, watch, event, &message);
}

static void remove_entry(struct crier_engine *engine, struct crier_watch *watch,
                         crier_message *entry)
{
    crier_mirror_remove(&watch->mirror, entry);
    tell_owner(engine, watch, CRIER_ENTRY_REMOVED, entry);
    crier_mirror_free_entry(entry);
}

/* ---- Starting and stopping ---- */

/* If this cannot be sent now, the next frame of the unwanted watch brings us here again. */
static void send_unwatch(struct crier_engine *engine, struct crier_request *request)
{
    if (request->op != CRIER_OP_WATCH || !request->is_answered || !crier_stream_is_open(engine))
        return;
    crier_frame_begin(&engine->scratch, CRIER_OP_UNWATCH, request->id, 1);
    crier_pack_uint(&engine->scratch, request->id);
    if (crier_send_scratch(engine, NULL))
        request->op = CRIER_OP_UNWATCH;
}

static void stop_sweeping(struct crier_watch *watch)
{
    crier_list_remove(&watch->sweep_link);
    crier_list_init(&watch->sweep_link);
}

static void stop_watching(struct crier_engine *engine, struct crier_watch *watch)
{
    stop_sweeping(watch);
    if (watch->request == NULL)
        return;
    watch->request->context = NULL;
    send_unwatch(engine, watch->request);
    watch->request = NULL;
}

static void fail_watch(struct crier_engine *engine, struct crier_watch *watch,
                       struct crier_outcome outcome)
{
    stop_watching(engine, watch);
    watch->state = outcome.result;
    if (watch->on_own_event == NULL)
        crier_report_failure(engine, "watch", watch->pattern, outcome);
    tell_state(engine, watch, CRIER_WATCH_FAILED);
}

/* The WATCH was refused or revoked, or its session has ended. */
static void on_watch_ended(struct crier_engine *engine, struct crier_request *request,
                           struct crier_outcome outcome)
{
    struct crier_watch *watch = request->context;
    if (watch == NULL)
        return;
    watch->request = NULL;
    if (outcome.result != CRIER_EINDOUBT) {
        fail_watch(engine, watch, outcome);
        return;
    }
    stop_sweeping(watch);
    watch->state = engine->recovery.final_error != 0 ? engine->recovery.final_error : CRIER_MORE;
}

static bool send_watch(struct crier_engine *engine, struct crier_deferred *deferred)
{
    struct crier_watch *watch = CRIER_ITEM(deferred, struct crier_watch, start);
    struct crier_request *request;
    if (crier_request_new(&request, &engine->requests, CRIER_OP_WATCH, span_of("")) < 0)
        return false;
    crier_request_make_quiet(&engine->requests, request, on_watch_ended, watch);
    request->is_answered = false;
    crier_frame_begin(&engine->scratch, CRIER_OP_WATCH, request->id, 1);
    crier_pack_str(&engine->scratch, span_of(watch->pattern));
    if (!crier_send_scratch(engine, request))
        return false;
    watch->request = request;
    watch->has_gap = false;
    crier_mirror_mark_stale(&watch->mirror);
    return true;
}

static void fail_unsent_watch(struct crier_engine *engine, struct crier_deferred *deferred,
                              int error)
{
    fail_watch(engine, CRIER_ITEM(deferred, struct crier_watch, start), crier_failure(error));
}

int crier_watch_add(struct crier_watch **out, struct crier_engine *engine, struct span pattern,
                    void *owner)
{
    static const struct crier_deferred_ops ops = {CRIER_FEATURE_WATCH, send_watch,
                                                  fail_unsent_watch};
    struct crier_watches *watches = &engine->watches;
    if (watches->by_handle.count >= CRIER_MAX_WATCHES)
        return CRIER_EFULL;
    crier_handle handle = ++engine->handlers.last_handle;
    struct crier_watch *watch = calloc(1, sizeof(*watch) + pattern.size + 1);
    if (watch == NULL ||
        !crier_table_add(&watches->by_handle, crier_hash_number((uint64_t)handle), watch)) {
        free(watch);
        return CRIER_ENOMEM;
    }
    watch->handle = handle;
    watch->owner = owner;
    watch->state = CRIER_MORE;
    watch->start.ops = &ops;
    span_copy(watch->pattern, pattern);
    crier_mirror_init(&watch->mirror, engine->environment.seed);
    crier_list_init(&watch->sweep_link);
    crier_list_push_back(&watches->all, &watch->link);
    crier_defer(engine, &watch->start);
    *out = watch;
    return 0;
}

static bool has_handle(const void *watch, const void *handle)
{
    return ((const struct crier_watch *)watch)->handle == *(const crier_handle *)handle;
}

struct crier_watch *crier_watch_find(const struct crier_watches *watches, crier_handle handle)
{
    return crier_table_find(&watches->by_handle, crier_hash_number((uint64_t)handle), has_handle,
                            &handle);
}

void crier_watch_remove(struct crier_engine *engine, struct crier_watch *watch)
{
    struct crier_watches *watches = &engine->watches;
    stop_watching(engine, watch);
    crier_deferred_cancel(&watch->start);
    watch->on_event = NULL;
    watch->on_own_event = NULL;
    crier_table_remove(&watches->by_handle, crier_hash_number((uint64_t)watch->handle), watch);
    crier_list_remove(&watch->link);
    crier_list_push_back(&watches->ended, &watch->link);
}

int crier_watches_remove_owner(struct crier_engine *engine, const void *owner)
{
    int count = 0;
    const struct crier_list *all = &engine->watches.all;
    for (struct crier_list *node = all->next, *next; node != all; node = next) {
        next = node->next;
        if (watch_at(node)->owner == owner) {
            crier_watch_remove(engine, watch_at(node));
            count++;
        }
    }
    return count;
}

/* One snapshot at most is under way, however many gaps come. */
static void watch_again(struct crier_engine *engine, struct crier_watch *watch)
{
    watch->state = CRIER_MORE;
    watch->has_gap = true;
    if (watch->request != NULL && !watch->request->is_answered)
        return;
    stop_watching(engine, watch);
    crier_defer_first(engine, &watch->start);
    crier_barrier_extend(engine);
}

void crier_watches_renew(struct crier_engine *engine, bool is_new_session)
{
    const struct crier_list *all = &engine->watches.all;
    for (struct crier_list *node = all->previous; node != all; node = node->previous) {
        struct crier_watch *watch = watch_at(node);
        if (is_new_session || watch->state >= 0 || watch->state == CRIER_EUNAVAILABLE)
            watch_again(engine, watch);
    }
}

/* ---- What the broker sends ---- */

static void store_entry(struct crier_engine *engine, struct crier_watch *watch,
                        const crier_message *message)
{
    crier_message *entry;
    int rc = crier_mirror_put(&entry, &watch->mirror, message);
    if (rc < 0)
        fail_watch(engine, watch,
                   (struct crier_outcome){
                       rc, .reason = rc == CRIER_EFULL ? "the mirror would exceed 256 MiB" : NULL});
    else if (rc > 0)
        tell_owner(engine, watch, (crier_watch_event)rc, entry);
}

bool crier_watch_on_change(struct crier_engine *engine, const struct crier_frame *frame)
{
    struct crier_request *request = crier_request_find(&engine->requests, frame->id);
    if (request == NULL || request->op != CRIER_OP_WATCH)
        return true;
    struct crier_watch *watch = request->context;
    if (watch == NULL) {
        send_unwatch(engine, request);
        return true;
    }

    struct span fields = frame->fields, removed;
    if (crier_take_str(&removed, &fields) && crier_take_nil(&fields)) {
        crier_message *entry = crier_mirror_find(&watch->mirror, removed);
        if (entry != NULL)
            remove_entry(engine, watch, entry);
        return true;
    }
    char topic[CRIER_MAX_TOPIC + 1];
    struct crier_sender sender;
    crier_message message;
    fields = frame->fields;
    if (!crier_message_take(&message, topic, &fields, CRIER_FROM_WATCH))
        return false;
    crier_message_read_meta(&message, &sender, fields);
    store_entry(engine, watch, &message);
    return true;
}

void crier_watch_on_ok(struct crier_engine *engine, struct crier_request *request)
{
    struct crier_watch *watch = request->context;
    if (request->is_answered)
        return;
    request->is_answered = true;
    if (watch == NULL)
        send_unwatch(engine, request);
    else if (watch->has_gap)
        watch_again(engine, watch);
    else
        crier_list_push_back(&engine->watches.sweeping, &watch->sweep_link);
}

/* ---- Work that is done in slices ---- */

static void sweep_one_entry(struct crier_engine *engine, struct crier_watch *watch)
{
    crier_message *stale = crier_mirror_first_stale(&watch->mirror);
    if (stale != NULL) {
        remove_entry(engine, watch, stale);
        return;
    }
    stop_sweeping(watch);
    watch->state = 0;
    tell_state(engine, watch, CRIER_WATCH_COMPLETE);
}

/* Returns false if the deadline passed first. */
static bool empty_mirror(struct crier_engine *engine, struct crier_mirror *mirror, double deadline)
{
    for (crier_message *entry; (entry = crier_mirror_next(mirror, NULL)) != NULL;) {
        crier_mirror_remove(mirror, entry);
        crier_mirror_free_entry(entry);
        if (engine->environment.now() >= deadline)
            return false;
    }
    return true;
}

bool crier_watches_continue(struct crier_engine *engine, double deadline)
{
    const struct crier_list *sweeping = &engine->watches.sweeping, *ended = &engine->watches.ended;
    while (!crier_list_is_empty(sweeping)) {
        sweep_one_entry(engine, CRIER_ITEM(sweeping->next, struct crier_watch, sweep_link));
        if (crier_must_pause(engine, deadline))
            return true;
    }
    for (struct crier_list *node = ended->next, *next; node != ended; node = next) {
        next = node->next;
        if (!empty_mirror(engine, &watch_at(node)->mirror, deadline))
            return true;
        free_watch(watch_at(node));
        if (engine->environment.now() >= deadline)
            return true;
    }
    return false;
}
