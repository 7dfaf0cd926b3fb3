/*
 * calls.h - the one queue of what this broker asks of Redis, and the one order of what comes back.
 *
 * Two rules make the two connections behave as one:
 *
 * A call is not sent until Redis has confirmed the subscriptions that were made before it. So a
 * client that subscribes and then asks a question cannot miss the answer.
 *
 * A script with a result also publishes a mark to this broker's inbox, in the same step. The result
 * is acted on when the feed reaches that mark, and the feed waits there for it. So results and
 * messages are seen in the order in which Redis made them, and no value follows a newer one.
 */
#ifndef CRIER_BACKPLANE_CALLS_H
#define CRIER_BACKPLANE_CALLS_H

#include "broker/backplane/batch.h"
#include "broker/backplane/uplink.h"
#include "broker/core/reply.h"

#include <sys/queue.h>

struct backplane;

/* `result` is NULL if the uplink failed first; the script may have run all the same. */
typedef void call_done(struct backplane *backplane, void *context, const redisReply *result);

STAILQ_HEAD(call_list, call);

struct calls {
    struct batch batch; /* Comes after all that are queued. */
    struct call_list unsent, sent;
    size_t bytes;      /* Of all that are not done. */
    uint64_t finished; /* How many ever were. */
};

void calls_init(struct calls *calls);

/* Queue a script. False if memory is short; otherwise `done` is called once, from the loop. */
bool calls_run(struct backplane *backplane, enum script_id script, const struct span *arguments,
               size_t count, call_done *done, void *context);

/*
 * Keep the ticket until the earlier calls and subscriptions are done, or the uplink fails. Then
 * call `answer`, which may be NULL, and give it back. False if memory is short.
 */
bool calls_wait(struct ticket ticket, void (*answer)(struct ticket ticket));

/* Queue messages for the other brokers. If they are lost, the back plane `owes_gap`. */
void calls_forward(struct backplane *backplane, struct span topic, struct span frames);

/* The `done` of a call that only publishes. */
call_done calls_check_passed_on;

/* Send the calls whose turn has come. */
void calls_send(struct backplane *backplane);

/* Finish the oldest call if that can be done. `at_mark`: the feed is at a mark, which this pops. */
bool calls_finish_one(struct backplane *backplane, bool at_mark);

/* The uplink is gone: finish all without a result. */
void calls_abandon(struct backplane *backplane);

static inline size_t calls_backlog(const struct calls *calls)
{
    return calls->bytes + calls->batch.bytes.size;
}

/* A number as an argument. */
struct span number_word(char room[NUMBER_TEXT_SIZE], uint64_t number);

#endif
