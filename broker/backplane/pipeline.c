/*
 * pipeline.c - the queue of commands to Redis.
 */
#include "broker/backplane/pipeline.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/*
 * Redis sends a broker its own messages too, and would drop a broker that wrote a burst faster than
 * it read them. From this backlog up, a batch has a marker, so it counts until it is read back.
 */
enum {
    MARKER_BACKLOG = 8 << 10
};

struct command {
    STAILQ_ENTRY(command) links;
    command_done *done; /* May be NULL. */
    void *context;
    char *encoded;      /* This is NULL once the command is sent. */
    size_t size;        /* The encoded size; 0 for a barrier, which sends nothing. */
    uint64_t feed_sent; /* The uplink's `feed_sent` when the command was queued. */
    bool is_write;
};

struct barrier {
    struct reply_handle handle;
    void (*answer)(struct reply_handle handle);
};

struct span format_number(char buffer[NUMBER_TEXT_SIZE], uint64_t number)
{
    snprintf(buffer, NUMBER_TEXT_SIZE, "%" PRIu64, number);
    return span_of(buffer);
}

const char *format_inbox(char buffer[MAX_REDIS_NAME], const struct redis_names *names,
                         uint64_t number)
{
    snprintf(buffer, MAX_REDIS_NAME, "%s" CHANNEL_OF_INBOX "%016" PRIx64, names->root, number);
    return buffer;
}

void pipeline_init(struct pipeline *pipeline, struct backplane *backplane, struct broker *broker,
                   struct uplink *uplink)
{
    *pipeline = (struct pipeline){.backplane = backplane, .uplink = uplink};
    STAILQ_INIT(&pipeline->unsent);
    STAILQ_INIT(&pipeline->sent);
    broker_random(broker, &pipeline->last_sent.origin, sizeof(pipeline->last_sent.origin));
    pipeline->last_sent.origin |= FORMAT_2_BIT;
    pipeline->last_sent.serial = FORMAT_2_BIT;
}

static bool queue_command(struct pipeline *pipeline, struct command model)
{
    struct command *command = malloc(sizeof(*command));
    if (command == NULL)
        return false;
    *command = model;
    command->feed_sent = pipeline->uplink->feed_sent;
    STAILQ_INSERT_TAIL(&pipeline->unsent, command, links);
    pipeline->bytes += sizeof(*command) + command->size;
    pipeline->writes_queued += command->is_write;
    return true;
}

static bool queue_script(struct pipeline *pipeline, enum script_id script, struct span key,
                         const struct span *arguments, size_t count, struct command command)
{
    const struct redis_names *names = &pipeline->names;
    struct span words[MAX_COMMAND_WORDS], *word = words;
    size_t shared_keys = scripts[script].uses_cache ? KEY_COUNT : 1;
    _Static_assert(KEY_COUNT < 9, "EVALSHA is told the number of keys in one digit");
    uint8_t key_count = (uint8_t)('0' + shared_keys + (key.size > 0));
    *word++ = span_of("EVALSHA");
    *word++ = span_of(pipeline->uplink->digests[script]);
    *word++ = (struct span){&key_count, 1};
    for (size_t i = 0; i < shared_keys; i++)
        *word++ = span_of(names->keys[i]);
    if (key.size > 0)
        *word++ = key;
    *word++ = span_of(names->root);
    *word++ = span_of(names->inbox);
    for (size_t i = 0; i < count; i++)
        *word++ = arguments[i];

    command.is_write = scripts[script].is_write;
    command.encoded = redis_format(&command.size, words, (size_t)(word - words));
    if (command.encoded != NULL && queue_command(pipeline, command))
        return true;
    redisFreeCommand(command.encoded);
    return false;
}

static void queue_batch(struct pipeline *pipeline)
{
    struct batch *batch = &pipeline->batch;
    if (batch->count == 0)
        return;
    struct span words[1 + MAX_BATCH_WORDS];
    words[0] = span_of(pipeline_backlog(pipeline) >= MARKER_BACKLOG ? "marker" : "");
    for (size_t i = 0; i < batch->count && !batch->bytes.failed; i++)
        words[1 + i] = batch_word(batch, i);
    if (batch->bytes.failed || !queue_script(pipeline, SCRIPT_FORWARD, span_of(""), words,
                                             1 + batch->count, (struct command){0}))
        pipeline->owes_gap = true;
    batch_clear(batch);
}

bool pipeline_announce_gap(struct pipeline *pipeline)
{
    queue_batch(pipeline);
    if (!pipeline->owes_gap)
        return true;
    struct crier_buffer envelope = {0};
    envelope_begin(&envelope, &pipeline->last_sent, ENVELOPE_MISSED);
    struct span words[] = {span_of(pipeline->names.all), crier_buffer_span(&envelope)};
    if (!envelope.failed &&
        queue_script(pipeline, SCRIPT_SEND, span_of(""), words, 2, (struct command){0})) {
        pipeline->owes_gap = false;
        uplink_wake(pipeline->uplink);
    }
    crier_buffer_free(&envelope);
    return !pipeline->owes_gap;
}

bool pipeline_run_keyed_script(struct pipeline *pipeline, enum script_id script, struct span key,
                               const struct span *arguments, size_t count, command_done *done,
                               void *context)
{
    queue_batch(pipeline);
    uplink_wake(pipeline->uplink);

    /* What the script publishes must not reach a subscriber before the GAP of an earlier loss. */
    if (scripts[script].is_write && !pipeline_announce_gap(pipeline))
        return false;
    return queue_script(pipeline, script, key, arguments, count,
                        (struct command){.done = done, .context = context});
}

bool pipeline_run_script(struct pipeline *pipeline, enum script_id script,
                         const struct span *arguments, size_t count, command_done *done,
                         void *context)
{
    return pipeline_run_keyed_script(pipeline, script, span_of(""), arguments, count, done,
                                     context);
}

static void on_barrier_reached(struct backplane *backplane, void *context, const redisReply *result)
{
    (void)backplane;
    (void)result;
    struct barrier *barrier = context;
    if (barrier->answer != NULL)
        barrier->answer(barrier->handle);
    broker_release_handle(barrier->handle);
    free(barrier);
}

bool pipeline_add_barrier(struct pipeline *pipeline, struct reply_handle handle,
                          void (*answer)(struct reply_handle handle))
{
    struct barrier *barrier = malloc(sizeof(*barrier));
    if (barrier == NULL || !queue_command(pipeline, (struct command){.done = on_barrier_reached,
                                                                     .context = barrier})) {
        free(barrier);
        return false;
    }
    *barrier = (struct barrier){handle, answer};
    broker_keep_handle(handle);
    uplink_wake(pipeline->uplink);
    return true;
}

void pipeline_forward(struct pipeline *pipeline, const struct message_batch *messages)
{
    struct batch *batch = &pipeline->batch;
    if (batch->count == 0)
        uplink_wake(pipeline->uplink);
    batch_add(batch, &pipeline->last_sent, messages);
    if (batch_is_full(batch))
        queue_batch(pipeline);
}

void pipeline_send(struct pipeline *pipeline)
{
    struct command *command;
    queue_batch(pipeline);
    while ((command = STAILQ_FIRST(&pipeline->unsent)) != NULL &&
           command->feed_sent <= pipeline->uplink->feed_answered) {
        if (command->size > 0)
            redis_send_formatted(&pipeline->uplink->commands, command->encoded, command->size);
        command->encoded = NULL;
        STAILQ_REMOVE_HEAD(&pipeline->unsent, links);
        STAILQ_INSERT_TAIL(&pipeline->sent, command, links);
    }
}

static void finish_oldest(struct pipeline *pipeline, const redisReply *result)
{
    struct command *command = STAILQ_FIRST(&pipeline->sent);
    STAILQ_REMOVE_HEAD(&pipeline->sent, links);
    pipeline->bytes -= sizeof(*command) + command->size;
    pipeline->bytes_done += sizeof(*command) + command->size;
    pipeline->writes_queued -= command->is_write;
    if (command->done != NULL)
        command->done(pipeline->backplane, command->context, result);
    redisFreeCommand(command->encoded);
    free(command);
}

/* Returns the script's own result, and records the cache's size if that comes with the result. */
static const redisReply *unwrap_result(struct pipeline *pipeline, const redisReply *reply)
{
    const redisReply *result = redis_element(reply, 2);
    if (result == NULL)
        return reply;
    pipeline->cached = redis_number(redis_element(reply, 0));
    pipeline->cache_bytes = redis_number(redis_element(reply, 1));
    return result;
}

bool pipeline_finish_one(struct pipeline *pipeline, bool feed_at_marker)
{
    struct uplink *uplink = pipeline->uplink;
    const struct command *command = STAILQ_FIRST(&pipeline->sent);
    if (command != NULL && command->size == 0) {
        finish_oldest(pipeline, NULL);
        return true;
    }
    const redisReply *reply = uplink_peek(uplink, &uplink->commands);
    if (command == NULL && (reply != NULL || feed_at_marker))
        uplink_fail(uplink, "Redis sent a reply that was not asked for");
    if (command == NULL || reply == NULL)
        return false;

    if (reply->type == REDIS_REPLY_ARRAY) {
        if (!feed_at_marker)
            return false;
        redis_pop(&uplink->feed);
    }
    finish_oldest(pipeline, unwrap_result(pipeline, reply));
    redis_pop(&uplink->commands);
    return true;
}

void pipeline_abandon(struct pipeline *pipeline)
{
    pipeline->owes_gap |= !pipeline_is_drained(pipeline);
    batch_clear(&pipeline->batch);
    STAILQ_CONCAT(&pipeline->sent, &pipeline->unsent);
    while (!STAILQ_EMPTY(&pipeline->sent))
        finish_oldest(pipeline, NULL);
}
