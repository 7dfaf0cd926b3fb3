/*
 * updates.c - the steps of an update: read, change, store, and begin again after a conflict.
 */
#include "client/lib/session/updates.h"

#include "client/lib/handlers/message.h"
#include "client/lib/session/entries.h"
#include "client/lib/session/events.h"
#include "client/lib/session/outbox.h"
#include "client/lib/session/report.h"

#include <math.h>
#include <stdlib.h>

#define FIRST_PAUSE 1e-3 /* The longest possible pause doubles with each conflict. */

enum {
    MAX_DOUBLINGS = 6
};

struct crier_update {
    /* The request's `change` is NULL once the program is done with the update. */
    struct crier_update_request request;
    enum {
        WAITING, /* An earlier update of the topic has its turn. */
        READING,
        POSTPONED,
        STORING,
        PAUSED,
    } step;
    unsigned attempts;
    struct {
        double end;
        int result;             /* The update then ends with this, or with 0 reads again. */
        crier_message *current; /* CRIER_UNCHANGED comes with this copy. */
        struct crier_list link;
    } pause;
    struct crier_list link;
    char topic[];
};

static struct crier_update *update_at(struct crier_list *node)
{
    return CRIER_ITEM(node, struct crier_update, link);
}

static void free_update(struct crier_updates *updates, struct crier_update *update)
{
    crier_list_remove(&update->link);
    if (update->step == PAUSED)
        crier_list_remove(&update->pause.link);
    updates->count--;
    free(update->pause.current);
    free(update);
}

void crier_updates_free(struct crier_updates *updates)
{
    for (struct crier_list *node = updates->all.next, *next; node != &updates->all; node = next) {
        next = node->next;
        free_update(updates, update_at(node));
    }
    crier_buffer_free(&updates->draft_space);
}

/* Returns the first update of the topic after `node`, or NULL. */
static struct crier_update *find_next(const struct crier_updates *updates,
                                      const struct crier_list *node, const char *topic)
{
    while ((node = node->next) != &updates->all)
        if (strcmp(update_at((struct crier_list *)node)->topic, topic) == 0)
            return update_at((struct crier_list *)node);
    return NULL;
}

/* Tell the program, unless it has been told or has cancelled the update. */
static void give_outcome(struct crier_engine *engine, struct crier_update *update,
                         struct crier_outcome outcome)
{
    struct crier_update_request request = update->request;
    if (request.change == NULL)
        return;
    update->request.change = NULL;
    if (outcome.result < 0)
        crier_record_failure(engine, outcome.result, 1);
    if (outcome.result < 0 && request.on_done == NULL)
        crier_report_failure(engine, "update", update->topic, outcome);
    crier_call_reply(&engine->callbacks, request.on_done, outcome, request.owner);
}

static crier_done_fn on_read;

static int begin_reading(struct crier_engine *engine, struct crier_update *update)
{
    if (update->request.change == NULL)
        return CRIER_ECLOSED;
    struct crier_request *pull;
    int rc = crier_pull_begin(&pull, engine, span_of(update->topic), CRIER_ANY_VERSION,
                              CRIER_KEEP | CRIER_QUIET | CRIER_META);
    if (rc < 0)
        return rc;
    crier_request_make_quiet(&engine->requests, pull, on_read, update);
    update->step = READING;
    crier_barrier_extend(engine);
    return 0;
}

/* End the update, and begin the next one of its topic. */
static void finish(struct crier_engine *engine, struct crier_update *update,
                   struct crier_outcome outcome)
{
    do {
        give_outcome(engine, update, outcome);
        struct crier_update *next = find_next(&engine->updates, &update->link, update->topic);
        free_update(&engine->updates, update);
        update = next;
        outcome = crier_failure(update != NULL ? begin_reading(engine, update) : 0);
    } while (outcome.result < 0);
}

static void begin_again(struct crier_engine *engine, struct crier_update *update, int error)
{
    if (++update->attempts < CRIER_MAX_UPDATE_ATTEMPTS)
        error = begin_reading(engine, update);
    if (error < 0)
        finish(engine, update, crier_failure(error));
}

static struct crier_update *paused_at(struct crier_list *node)
{
    return CRIER_ITEM(node, struct crier_update, pause.link);
}

static void pause_update(struct crier_engine *engine, struct crier_update *update, double seconds,
                         int result)
{
    update->step = PAUSED;
    update->pause.end = engine->environment.now() + seconds;
    update->pause.result = result;
    struct crier_list *paused = &engine->updates.paused, *before = paused->previous;
    while (before != paused && paused_at(before)->pause.end > update->pause.end)
        before = before->previous;
    crier_list_push_front(before, &update->pause.link);
}

static double choose_pause(struct crier_engine *engine, unsigned attempts)
{
    unsigned doublings = attempts < MAX_DOUBLINGS ? attempts : MAX_DOUBLINGS;
    return FIRST_PAUSE * (1U << doublings) * crier_servers_random(&engine->servers);
}

double crier_updates_next_time(const struct crier_updates *updates)
{
    return crier_list_is_empty(&updates->paused) ? INFINITY
                                                 : paused_at(updates->paused.next)->pause.end;
}

void crier_updates_continue(struct crier_engine *engine, double now, double deadline)
{
    while (crier_updates_next_time(&engine->updates) <= now) {
        struct crier_update *update = paused_at(crier_list_pop_front(&engine->updates.paused));
        update->step = WAITING;
        if (update->pause.result == 0)
            begin_again(engine, update, CRIER_ECONFLICT);
        else
            finish(engine, update,
                   (struct crier_outcome){update->pause.result, update->pause.current, NULL});
        if (crier_must_pause(engine, deadline))
            return;
    }
}

static void on_stored(struct crier_engine *engine, struct crier_request *request,
                      struct crier_outcome outcome)
{
    struct crier_update *update = request->context;
    if (outcome.result == CRIER_ECONFLICT)
        pause_update(engine, update, choose_pause(engine, update->attempts), 0);
    else
        finish(engine, update, outcome);
}

static int begin_storing(struct crier_engine *engine, struct crier_update *update, struct span args,
                         uint64_t version)
{
    crier_value packed = {CRIER_TYPE_PACKED_ARGS, (uint32_t)args.size, {.data = args.data}};
    struct crier_outgoing message = {.op = CRIER_OP_CACHE,
                                     .topic = span_of(update->topic),
                                     .args = {&packed, 1, args.size, args.size}};
    struct crier_store_options options = {version, update->request.ttl,
                                          .flags = update->request.flags | CRIER_META,
                                          .is_for_update = true};
    struct crier_request *store;
    int rc = crier_store_begin(&store, engine, &message, &options);
    if (rc < 0)
        return rc;
    crier_request_make_quiet(&engine->requests, store, on_stored, update);
    update->step = STORING;
    crier_barrier_extend(engine);
    return 0;
}

bool crier_update_open_draft(crier_draft *out, struct crier_engine *engine,
                             struct crier_update *update)
{
    *out = (crier_draft){.update = update, .args = &engine->updates.draft_space};
    crier_buffer_clear(out->args);
    return update->request.change != NULL;
}

/* Returns 0 if a store is queued, CRIER_UNCHANGED, or a negative code. */
static int store_draft(struct crier_engine *engine, const crier_draft *draft, uint64_t version)
{
    if (draft->error < 0)
        return draft->error;
    if (draft->update->request.change == NULL || draft->args->size == 0)
        return CRIER_UNCHANGED;
    return begin_storing(engine, draft->update, crier_buffer_span(draft->args), version);
}

struct crier_update *crier_update_postpone(struct crier_engine *engine, const crier_draft *draft)
{
    draft->update->step = POSTPONED;
    engine->updates.postponed_count++;
    return draft->update;
}

/* Ending an update runs callbacks, so a pause of no length leaves that to the next step. */
void crier_update_submit(struct crier_engine *engine, const crier_draft *draft,
                         const crier_message *current)
{
    struct crier_update *update = draft->update;
    engine->updates.postponed_count--;
    int rc = store_draft(engine, draft, current->version);
    if (rc == CRIER_UNCHANGED && (update->pause.current = crier_message_clone(current)) == NULL)
        rc = CRIER_ENOMEM;
    if (rc != 0)
        pause_update(engine, update, 0, rc);
}

/* Returns 0 if the update goes on, or else its result. */
static int apply_change(struct crier_engine *engine, struct crier_update *update,
                        const crier_message *current)
{
    crier_draft draft;
    if (!crier_update_open_draft(&draft, engine, update) || engine->is_closing ||
        !crier_callback_begin(&engine->callbacks))
        return CRIER_ECLOSED;
    int rc =
        update->request.change(engine->callbacks.client, current, &draft, update->request.owner);
    if (rc < 0 || update->step == POSTPONED)
        return rc;
    return store_draft(engine, &draft, current->version);
}

static void on_read(struct crier_engine *engine, struct crier_request *request,
                    struct crier_outcome outcome)
{
    struct crier_update *update = request->context;
    if (outcome.result == CRIER_EINDOUBT) {
        begin_again(engine, update, CRIER_ECONNECT); /* Reading changes nothing. */
        return;
    }
    if (outcome.result < 0 && outcome.result != CRIER_ENOTFOUND) {
        finish(engine, update, outcome);
        return;
    }
    crier_message nothing;
    crier_message_init_empty(&nothing, update->topic, CRIER_FROM_PULL);
    const crier_message *current = outcome.result == 0 ? outcome.message : &nothing;
    int rc = apply_change(engine, update, current);
    if (rc != 0)
        finish(engine, update, (struct crier_outcome){rc, rc > 0 ? current : NULL, NULL});
}

int crier_update_begin(struct crier_engine *engine, struct span topic,
                       const struct crier_update_request *request)
{
    struct crier_updates *updates = &engine->updates;
    int rc = crier_check_available(engine, CRIER_FEATURE_WATCH | CRIER_FEATURE_META);
    if (rc < 0 || updates->count >= CRIER_MAX_UPDATES)
        return rc < 0 ? rc : CRIER_EFULL;
    struct crier_update *update = calloc(1, sizeof(*update) + topic.size + 1);
    if (update == NULL)
        return CRIER_ENOMEM;
    update->request = *request;
    span_copy(update->topic, topic);
    if (find_next(updates, &updates->all, update->topic) == NULL)
        rc = begin_reading(engine, update);
    crier_list_push_back(&updates->all, &update->link);
    updates->count++;
    if (rc < 0)
        free_update(updates, update);
    return rc;
}

int crier_updates_remove_owner(struct crier_updates *updates, const void *owner)
{
    int count = 0;
    for (struct crier_list *node = updates->all.next; node != &updates->all; node = node->next) {
        struct crier_update_request *request = &update_at(node)->request;
        if (request->change != NULL && request->owner == owner) {
            request->change = NULL;
            count++;
        }
    }
    return count;
}

/* The client is closing, so the callbacks can neither add an update nor free one. */
void crier_updates_close(struct crier_engine *engine)
{
    const struct crier_list *all = &engine->updates.all;
    for (struct crier_list *node = all->next; node != all; node = node->next) {
        struct crier_update *update = update_at(node);
        give_outcome(engine, update,
                     crier_failure(update->step == STORING ? CRIER_EINDOUBT : CRIER_ECLOSED));
    }
}

void crier_updates_abandon(struct crier_engine *engine)
{
    crier_updates_continue(engine, engine->environment.now(), INFINITY);
    crier_updates_close(engine);
}
