/*
 * calls.c - the queue of calls to Redis.
 */
#include "broker/backplane/calls.h"

#include "broker/backplane/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/*
 * Redis sends a broker its own messages too, and would drop one that wrote a burst faster than it
 * read them. With this much queued, a batch is marked, so it is not done until they are read.
 */
enum {
    MARK_BATCHES_FROM = 8 << 10
};

struct call {
    STAILQ_ENTRY(call) links;
    call_done *done;
    void *context;
    char *command;       /* Until it is sent. */
    size_t size;         /* Of that; 0 if the call only waits. */
    uint64_t feed_asked; /* When it was queued. */
};

struct span number_word(char room[NUMBER_TEXT_SIZE], uint64_t number)
{
    snprintf(room, NUMBER_TEXT_SIZE, "%" PRIu64, number);
    return span_of(room);
}

void calls_init(struct calls *calls)
{
    STAILQ_INIT(&calls->unsent);
    STAILQ_INIT(&calls->sent);
}

static bool enqueue(struct backplane *backplane, struct call model)
{
    struct call *call = malloc(sizeof(*call));
    if (call == NULL)
        return false;
    *call = model;
    call->feed_asked = backplane->uplink.feed_asked;
    STAILQ_INSERT_TAIL(&backplane->calls.unsent, call, links);
    backplane->calls.bytes += sizeof(*call) + call->size;
    return true;
}

static bool enqueue_script(struct backplane *backplane, enum script_id script,
                           const struct span *arguments, size_t count, struct call call)
{
    const struct names *names = &backplane->names;
    struct span words[MAX_COMMAND_WORDS], *word = words;
    bool all_keys = scripts[script].uses_cache;
    *word++ = span_of("EVALSHA");
    *word++ = span_of(backplane->uplink.digests[script]);
    *word++ = span_of(all_keys ? "4" : "1");
    for (size_t i = 0; i < (all_keys ? KEY_COUNT : 1); i++)
        *word++ = span_of(names->keys[i]);
    *word++ = span_of(names->root);
    *word++ = span_of(names->inbox);
    for (size_t i = 0; i < count; i++)
        *word++ = arguments[i];

    call.command = redis_format(&call.size, words, (size_t)(word - words));
    if (call.command != NULL && enqueue(backplane, call))
        return true;
    redisFreeCommand(call.command);
    return false;
}

void calls_check_passed_on(struct backplane *backplane, void *context, const redisReply *result)
{
    (void)context;
    backplane->owes_gap |= result == NULL;
}

static void seal_batch(struct backplane *backplane)
{
    struct batch *batch = &backplane->calls.batch;
    if (batch->count == 0)
        return;
    struct span words[1 + MAX_BATCH_WORDS];
    words[0] = span_of(calls_backlog(&backplane->calls) >= MARK_BATCHES_FROM ? "mark" : "");
    for (size_t i = 0; i < batch->count && !batch->bytes.failed; i++)
        words[1 + i] = batch_word(batch, i);
    if (batch->bytes.failed || !enqueue_script(backplane, SCRIPT_FORWARD, words, 1 + batch->count,
                                               (struct call){.done = calls_check_passed_on}))
        backplane->owes_gap = true;
    batch_clear(batch);
}

bool calls_run(struct backplane *backplane, enum script_id script, const struct span *arguments,
               size_t count, call_done *done, void *context)
{
    seal_batch(backplane);
    uplink_wake(&backplane->uplink);
    return enqueue_script(backplane, script, arguments, count,
                          (struct call){.done = done, .context = context});
}

struct waiter {
    struct ticket ticket;
    void (*answer)(struct ticket ticket);
};

static void on_waited(struct backplane *backplane, void *context, const redisReply *result)
{
    (void)backplane;
    (void)result;
    struct waiter *waiter = context;
    if (waiter->answer != NULL)
        waiter->answer(waiter->ticket);
    ticket_give_back(waiter->ticket);
    free(waiter);
}

bool calls_wait(struct ticket ticket, void (*answer)(struct ticket ticket))
{
    struct backplane *backplane = backplane_of(ticket.broker);
    struct waiter *waiter = malloc(sizeof(*waiter));
    if (waiter == NULL ||
        !enqueue(backplane, (struct call){.done = on_waited, .context = waiter})) {
        free(waiter);
        return false;
    }
    *waiter = (struct waiter){ticket, answer};
    ticket_keep(ticket);
    uplink_wake(&backplane->uplink);
    return true;
}

void calls_forward(struct backplane *backplane, struct span topic, struct span frames)
{
    struct batch *batch = &backplane->calls.batch;
    if (batch->count == 0)
        uplink_wake(&backplane->uplink);
    batch_add(batch, &backplane->own, topic, frames);
    if (batch_is_full(batch))
        seal_batch(backplane);
}

void calls_send(struct backplane *backplane)
{
    struct calls *calls = &backplane->calls;
    struct call *call;
    seal_batch(backplane);
    while ((call = STAILQ_FIRST(&calls->unsent)) != NULL &&
           call->feed_asked <= backplane->uplink.feed_answered) {
        if (call->size > 0)
            redis_send_formatted(&backplane->uplink.commands, call->command, call->size);
        redisFreeCommand(call->command);
        call->command = NULL;
        STAILQ_REMOVE_HEAD(&calls->unsent, links);
        STAILQ_INSERT_TAIL(&calls->sent, call, links);
    }
}

static void finish(struct backplane *backplane, const redisReply *result)
{
    struct calls *calls = &backplane->calls;
    struct call *call = STAILQ_FIRST(&calls->sent);
    STAILQ_REMOVE_HEAD(&calls->sent, links);
    calls->bytes -= sizeof(*call) + call->size;
    calls->finished++;
    call->done(backplane, call->context, result);
    redisFreeCommand(call->command);
    free(call);
}

/* Note the cache's figures, if they come with the result. */
static const redisReply *unwrap(struct backplane *backplane, const redisReply *reply)
{
    const redisReply *result = redis_element(reply, 2);
    if (result == NULL)
        return reply;
    backplane->broker->backplane_cached = redis_number(redis_element(reply, 0));
    backplane->broker->backplane_cache_bytes = redis_number(redis_element(reply, 1));
    return result;
}

bool calls_finish_one(struct backplane *backplane, bool at_mark)
{
    struct uplink *uplink = &backplane->uplink;
    const struct call *call = STAILQ_FIRST(&backplane->calls.sent);
    if (call != NULL && call->size == 0) {
        finish(backplane, NULL);
        return true;
    }
    const redisReply *reply = uplink_peek(uplink, &uplink->commands);
    if (call == NULL && (reply != NULL || at_mark))
        uplink_fail(uplink, "Redis sent a reply that was not asked for");
    if (call == NULL || reply == NULL)
        return false;

    if (reply->type == REDIS_REPLY_ARRAY) {
        if (!at_mark)
            return false;
        redis_pop(&uplink->feed);
    }
    finish(backplane, unwrap(backplane, reply));
    redis_pop(&uplink->commands);
    return true;
}

void calls_abandon(struct backplane *backplane)
{
    struct calls *calls = &backplane->calls;
    backplane->owes_gap |= calls->batch.count > 0;
    batch_clear(&calls->batch);
    STAILQ_CONCAT(&calls->sent, &calls->unsent);
    while (!STAILQ_EMPTY(&calls->sent))
        finish(backplane, NULL);
}
