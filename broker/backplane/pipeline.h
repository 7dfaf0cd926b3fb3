/*
 * pipeline.h - the queue of this broker's commands to Redis, and the order of their results.
 *
 * Two rules make the uplink's two connections behave as one:
 *
 * A command is not sent until Redis has confirmed the subscriptions that were made before it. So a
 * client that subscribes and then asks a question cannot miss the answer.
 *
 * A script with a result also publishes a marker, an empty message, to this broker's inbox channel.
 * The result is handled when the feed reaches that marker, and the feed waits there for the result.
 * So results and messages are seen in the order in which Redis made them.
 */
#ifndef CRIER_BACKPLANE_PIPELINE_H
#define CRIER_BACKPLANE_PIPELINE_H

#include "broker/backplane/batch.h"
#include "broker/backplane/uplink.h"
#include "broker/core/backend.h"

#include <sys/queue.h>

enum {
    MAX_PREFIX = 64,
    MAX_ROOT = MAX_PREFIX + NUMBER_TEXT_SIZE + 8,
    MAX_REDIS_NAME = 160 /* The longest key, or the longest channel without its pattern. */
};

struct backplane;

/* `result` is NULL if the uplink failed first; the script may have run all the same. */
typedef void command_done(struct backplane *backplane, void *context, const redisReply *result);

struct redis_names {
    char keys[KEY_COUNT][MAX_REDIS_NAME];
    char key_records[MAX_REDIS_NAME];     /* The record of each session's key begins with this. */
    char root[MAX_ROOT], root2[MAX_ROOT]; /* The channels of formats 1 and 2 begin with these. */
    char all[MAX_REDIS_NAME], peers[MAX_REDIS_NAME], census[MAX_REDIS_NAME];
    char inbox[MAX_REDIS_NAME]; /* Each opening of the uplink takes a new one. */
    uint64_t inbox_number;
};

struct pipeline {
    struct backplane *backplane; /* The pipeline only passes this to callbacks. */
    struct uplink *uplink;
    struct redis_names names;

    STAILQ_HEAD(, command) unsent, sent;
    struct batch batch;   /* These messages come after every queued command. */
    size_t bytes;         /* The size of the commands that are not finished. */
    uint64_t bytes_done;  /* The size of all commands that have ever finished. */
    size_t writes_queued; /* Unfinished commands that publish or change the cache. */

    size_t cached, cache_bytes; /* Redis last gave this as the size of the cache. */

    struct envelope_id last_sent;
    bool owes_gap; /* The other brokers have missed messages, and have not been told. */
};

void pipeline_init(struct pipeline *pipeline, struct backplane *backplane, struct broker *broker,
                   struct uplink *uplink);

/* Queue a script. Returns false if memory is short; otherwise the loop calls `done` once. */
bool pipeline_run_script(struct pipeline *pipeline, enum script_id script,
                         const struct span *arguments, size_t count, command_done *done,
                         void *context);

/* Queue a script that gets one more Redis key, unless `key` is empty. */
bool pipeline_run_keyed_script(struct pipeline *pipeline, enum script_id script, struct span key,
                               const struct span *arguments, size_t count, command_done *done,
                               void *context);

/* Whether a script failed: the uplink is gone, or the result is Redis's reason to refuse writes. */
static inline bool pipeline_failed(const redisReply *result)
{
    return result == NULL || result->type == REDIS_REPLY_STRING;
}

/*
 * Keep the handle until the earlier commands and subscriptions are done, or the uplink fails. Then
 * call `answer`, which may be NULL, and release the handle. Returns false if memory is short.
 */
bool pipeline_add_barrier(struct pipeline *pipeline, struct reply_handle handle,
                          void (*answer)(struct reply_handle handle));

/* Queue messages for the other brokers. If the messages are lost, `owes_gap` is set. */
void pipeline_forward(struct pipeline *pipeline, const struct message_batch *messages);

/* If a gap is owed, queue the notice to the other brokers. Returns false if memory is short. */
bool pipeline_announce_gap(struct pipeline *pipeline);

/* Send the commands whose turn has come. */
void pipeline_send(struct pipeline *pipeline);

/* Finish the oldest command if its reply is here. This pops the feed's marker if it needs one. */
bool pipeline_finish_one(struct pipeline *pipeline, bool feed_at_marker);

/* Finish every command without a result, because the uplink is gone. */
void pipeline_abandon(struct pipeline *pipeline);

static inline size_t pipeline_backlog(const struct pipeline *pipeline)
{
    return pipeline->bytes + pipeline->batch.bytes.size;
}

/* Whether Redis has confirmed every message and cache change, and the notice of every loss. */
static inline bool pipeline_is_drained(const struct pipeline *pipeline)
{
    return pipeline->writes_queued == 0 && pipeline->batch.count == 0 && !pipeline->owes_gap;
}

/* Write the name of the inbox that has this number, and return it. */
const char *format_inbox(char buffer[MAX_REDIS_NAME], const struct redis_names *names,
                         uint64_t number);

/* Write a number as a script's argument. */
struct span format_number(char buffer[NUMBER_TEXT_SIZE], uint64_t number);

#endif
