/*
 * state.c - what all of the back plane's modules need: memory, gaps, and the words for a failure.
 */
#include "broker/backplane/state.h"

#include "proto/footprint.h"

#include <stdio.h>
#include <stdlib.h>

void *backplane_allocate(struct backplane *backplane, size_t size)
{
    void *block = calloc(1, size);
    if (block != NULL)
        backplane->allocated_bytes += crier_footprint(size);
    return block;
}

void backplane_deallocate(struct backplane *backplane, void *block, size_t size)
{
    if (block != NULL)
        backplane->allocated_bytes -= crier_footprint(size);
    free(block);
}

void report_gap(struct backplane *backplane)
{
    backplane->stats.gaps++;
    broker_report_gap(backplane->broker);
}

struct cached_message read_message(const redisReply *row)
{
    return (struct cached_message){
        .stamp.version = redis_number(redis_element(row, 0)),
        .stamp.time_ms = redis_number(redis_element(row, 1)),
        .stamp.sender = redis_text(redis_element(row, 2)),
        .args = redis_text(redis_element(row, 3)),
    };
}

struct failure describe_failure(const struct backplane *backplane, const redisReply *result)
{
    struct failure failure;
    if (result == NULL)
        snprintf(failure.cause, sizeof(failure.cause), "the back plane is down: %s",
                 backplane->uplink.cause);
    else
        snprintf(failure.cause, sizeof(failure.cause), "Redis refuses writes: %.*s",
                 SPAN_ARG(redis_text(result)));
    return failure;
}

struct failure describe_invalid_entry(const struct backplane *backplane, struct span topic)
{
    struct failure failure;
    snprintf(failure.cause, sizeof(failure.cause),
             "what Redis holds for %.*s is not a message of at most %zu bytes", SPAN_ARG(topic),
             backplane->limits->max_frame);
    return failure;
}

void refuse_as_unavailable(struct reply_handle handle, struct failure failure)
{
    broker_refuse(handle, CRIER_CODE_UNAVAILABLE, "%s", failure.cause);
}
