/*
 * events.c - turning callbacks into events, and handing the events to the program.
 *
 * A handler, service, watch or owner may be removed while its events wait, and the program may then
 * free the owner. So each event is checked again when it is taken.
 */
#include "client/lib/api/events.h"

#include "client/lib/session/events.h"
#include "client/lib/session/updates.h"
#include "client/lib/session/watches.h"
#include "client/lib/session/worker.h"

/* ---- The callbacks ---- */

void crier_queue_message(crier *client, const crier_message *message, void *owner)
{
    crier_event event = {.kind = CRIER_EVENT_MESSAGE,
                         .owner = owner,
                         .handle = client->engine.callbacks.handle,
                         .message = message};
    if (crier_events_add_delivery(&client->engine, &event) == NULL)
        client->lost_events++;
}

/* The program waits for a reply, so one that is too large for memory still comes, as a failure. */
void crier_queue_reply(crier *client, int result, const crier_message *message, void *owner)
{
    crier_event event = {.kind = CRIER_EVENT_REPLY,
                         .result = result,
                         .owner = owner,
                         .message = message,
                         .failure_text = client->engine.callbacks.failure_text};
    if (crier_events_add(&client->engine, &event) != NULL)
        return;
    event.result = CRIER_ENOMEM;
    event.message = NULL;
    event.failure_text = crier_strerror(CRIER_ENOMEM);
    crier_client_queue_event(client, &event);
}

void crier_queue_call(crier *client, crier_call_id call, const crier_message *message, void *owner)
{
    crier_event event = {.kind = CRIER_EVENT_CALL,
                         .owner = owner,
                         .handle = client->engine.callbacks.handle,
                         .message = message,
                         .call = call};
    if (crier_events_add(&client->engine, &event) == NULL)
        crier_fail(client, call, CRIER_WORKER_NO_MEMORY);
}

void crier_queue_change(crier *client, crier_watch_event change, const crier_message *entry,
                        void *owner)
{
    crier_client_queue_event(client, &(crier_event){.kind = CRIER_EVENT_WATCH,
                                                    .owner = owner,
                                                    .handle = client->engine.callbacks.handle,
                                                    .message = entry,
                                                    .change = change});
}

int crier_queue_update(crier *client, const crier_message *current, crier_draft *draft, void *owner)
{
    crier_event event = {
        .kind = CRIER_EVENT_UPDATE, .owner = owner, .message = current, .draft = &client->draft};
    struct crier_record *record = crier_events_add(&client->engine, &event);
    if (record == NULL)
        return CRIER_ENOMEM;
    record->update = crier_update_postpone(&client->engine, draft);
    return 0;
}

/* ---- Taking an event. Each accept_ function returns false if the event is no longer wanted. ----
 */

static bool accept_message(struct crier_handlers *handlers, const crier_event *event)
{
    struct crier_handler *handler = crier_handler_by_handle(handlers, event->handle);
    if (handler != NULL && (handler->flags & CRIER_ONCE_TAKEN))
        crier_handler_remove(handlers, handler);
    return handler != NULL;
}

/* Serving the pattern again may have replaced the service's owner. */
static bool accept_call(crier *client, crier_event *event)
{
    if (crier_service_find_owner(&event->owner, &client->engine.worker, event->handle))
        return true;
    crier_fail(client, event->call, CRIER_WORKER_NOT_SERVING);
    return false;
}

static bool accept_update(crier *client, struct crier_update *update)
{
    if (crier_update_open_draft(&client->draft, &client->engine, update))
        return true;
    crier_submit_draft(client);
    return false;
}

static bool accept_record(crier *client, struct crier_record *record)
{
    switch (record->event.kind) {
    case CRIER_EVENT_MESSAGE:
        return accept_message(&client->engine.handlers, &record->event);
    case CRIER_EVENT_CALL:
        return accept_call(client, &record->event);
    case CRIER_EVENT_WATCH:
        return crier_watch_find(&client->engine.watches, record->event.handle) != NULL;
    case CRIER_EVENT_UPDATE:
        return accept_update(client, record->update);
    default:
        return !record->is_cancelled;
    }
}

void crier_submit_draft(crier *client)
{
    crier_update_submit(&client->engine, &client->draft, &client->engine.events.taken->message);
    client->draft = (crier_draft){0};
}

/* This event lies in the client, because it must not need memory. */
static const crier_event *report_lost_events(crier *client)
{
    client->loss_status = (crier_status){.kind = CRIER_GAP,
                                         .error = CRIER_ENOMEM,
                                         .count = client->lost_events,
                                         .text = "events are missing: out of memory",
                                         .server = client->engine.servers.current->text,
                                         .topic = ""};
    client->loss_event = (crier_event){.kind = CRIER_EVENT_STATUS,
                                       .owner = client->engine.options.status_owner,
                                       .topic = "",
                                       .sender = "",
                                       .status = &client->loss_status,
                                       .failure_text = ""};
    client->lost_events = 0;
    return &client->loss_event;
}

int crier_next_event(const crier_event **out, crier *client)
{
    if (out == NULL || client == NULL || !client->engine.options.events)
        return CRIER_EINVAL;
    if (client->is_polling)
        return CRIER_EBUSY;
    if (client->draft.update != NULL)
        crier_submit_draft(client);
    if (client->lost_events > 0) {
        *out = report_lost_events(client);
        return 1;
    }
    for (struct crier_record *record; (record = crier_events_take(&client->engine)) != NULL;) {
        if (accept_record(client, record)) {
            *out = &record->event;
            return 1;
        }
    }
    return 0;
}
