/*
 * events.c - copying events into the queue, and taking them out.
 */
#include "client/lib/session/events.h"

enum {
    RECORD_ALIGNMENT = 8
};

void crier_events_init(struct crier_events *events)
{
    crier_list_init(&events->replies);
}

void crier_events_clear(struct crier_engine *engine)
{
    while (crier_events_take(engine) != NULL)
        continue;
}

static void note_size(struct crier_engine *engine)
{
    engine->events.is_full = crier_queue_size(&engine->events.queue) >= engine->options.max_events;
}

/* ---- Adding ---- */

/* Returns a record with `extra` bytes of space behind it, or NULL. */
static struct crier_record *add_record(struct crier_engine *engine, const crier_event *event,
                                       size_t extra)
{
    struct crier_events *events = &engine->events;
    size_t size = sizeof(struct crier_record) + extra;
    size = (size + RECORD_ALIGNMENT - 1) / RECORD_ALIGNMENT * RECORD_ALIGNMENT;
    struct crier_record *record =
        engine->is_closing ? NULL
                           : (void *)crier_queue_reserve(&events->queue, &engine->pool, size);
    if (record == NULL)
        return NULL;
    crier_queue_commit(&events->queue, size);
    events->count++;
    note_size(engine);

    *record = (struct crier_record){.event = *event, .size = size};
    crier_list_init(&record->reply_link);
    if (event->kind == CRIER_EVENT_REPLY)
        crier_list_push_back(&events->replies, &record->reply_link);
    return record;
}

static size_t text_size(const char *text)
{
    return text != NULL ? strlen(text) + 1 : 0;
}

/* Copy the text to *space, and move *space past the copy. NULL becomes "". */
static const char *copy_text(char **space, const char *text)
{
    if (text == NULL)
        return "";
    size_t size = text_size(text);
    *space += size;
    return memcpy(*space - size, text, size);
}

static void set_message(crier_event *event, const crier_message *message)
{
    event->message = message;
    event->topic = message->topic;
    event->topic_size = strlen(message->topic);
    event->packed = message->args.data;
    event->packed_size = message->args.size;
    event->sender = message->sender;
    event->version = message->version;
}

struct crier_record *crier_events_add(struct crier_engine *engine, const crier_event *event)
{
    const crier_status *status = event->status;
    size_t extra = text_size(event->failure_text);
    if (event->message != NULL)
        extra += crier_message_size(event->message);
    else if (status != NULL)
        extra += text_size(status->text) + text_size(status->server) + text_size(status->topic);
    struct crier_record *record = add_record(engine, event, extra);
    if (record == NULL)
        return NULL;

    char *space = (char *)(record + 1);
    record->event.topic = record->event.sender = "";
    record->event.failure_text = copy_text(&space, event->failure_text);
    if (event->message != NULL) {
        crier_message_copy_to(&record->message, space, event->message);
        set_message(&record->event, &record->message);
    } else if (status != NULL) {
        record->status = *status;
        record->status.text = copy_text(&space, status->text);
        record->status.server = copy_text(&space, status->server);
        record->status.topic = copy_text(&space, status->topic);
        record->event.status = &record->status;
    }
    return record;
}

/* The program cannot take events during a delivery, so the first copy is still in the queue. */
struct crier_record *crier_events_add_delivery(struct crier_engine *engine,
                                               const crier_event *event)
{
    struct crier_events *events = &engine->events;
    struct crier_record *record;
    if (events->copy.serial != engine->delivery.serial) {
        record = crier_events_add(engine, event);
        if (record != NULL)
            events->copy = (struct crier_delivery_copy){engine->delivery.serial, &record->message,
                                                        events->queue.tail};
    } else if ((record = add_record(engine, event, 0)) != NULL) {
        record->event.failure_text = "";
        set_message(&record->event, events->copy.message);
        record->message_chunk = crier_chunk_retain(events->copy.chunk);
    }
    return record;
}

/* ---- Taking ---- */

struct crier_record *crier_events_take(struct crier_engine *engine)
{
    struct crier_events *events = &engine->events;
    if (events->taken != NULL) {
        crier_chunk_release(&engine->pool, events->taken->message_chunk);
        crier_chunk_release(&engine->pool, events->taken_chunk);
        events->taken = NULL;
    }
    if (events->count == 0)
        return NULL;
    events->taken = (void *)crier_queue_front(&events->queue, &engine->pool).data;
    events->taken_chunk = crier_chunk_retain(events->queue.head);
    crier_list_remove(&events->taken->reply_link);
    crier_queue_take(&events->queue, &engine->pool, events->taken->size);
    events->count--;
    note_size(engine);
    return events->taken;
}

int crier_events_remove_owner(struct crier_events *events, const void *owner)
{
    int count = 0;
    const struct crier_list *replies = &events->replies;
    for (struct crier_list *node = replies->next, *next; node != replies; node = next) {
        next = node->next;
        struct crier_record *record = CRIER_ITEM(node, struct crier_record, reply_link);
        if (record->event.owner == owner) {
            record->is_cancelled = true;
            crier_list_remove(node);
            crier_list_init(node);
            count++;
        }
    }
    return count;
}
