/*
 * redis.h - one connection to Redis: commands out, replies in. A zeroed one is closed.
 *
 * hiredis formats and parses. Its asynchronous contexts are not used: they resolve names by
 * blocking, cannot leave a reply waiting, and in 0.14 can abort when a channel comes and goes.
 *
 * No call here fails. The first trouble sets `problem`, and the owner closes when it sees that.
 */
#ifndef CRIER_BACKPLANE_REDIS_H
#define CRIER_BACKPLANE_REDIS_H

#include "proto/span.h"

#include <event2/event.h>
#include <hiredis/hiredis.h>

enum {
    MAX_COMMAND_WORDS = 272
};

struct redis {
    struct event *readable, *writable;
    struct event *wake; /* The owner's: activated when there is something to look at. */
    struct evbuffer *output;
    redisReader *reader;
    redisReply *next; /* Parsed and not yet popped. */
    const char *problem;
    unsigned reads_left;   /* Before other clients get their turn. */
    unsigned silent_ticks; /* Counted by the owner; zeroed here by any sign of life. */
};

/* Begin to connect. Commands may be sent at once. */
void redis_open(struct redis *redis, const struct evutil_addrinfo *address, struct event *wake);

/* What Redis has not received yet is thrown away, so that it cannot arrive late. */
void redis_close(struct redis *redis);

/* A command as it is sent, for redisFreeCommand(); or NULL if memory is short. */
char *redis_format(size_t *size, const struct span *words, size_t count);

/* Queue a command; redis_flush() writes. */
void redis_send(struct redis *redis, const struct span *words, size_t count);
void redis_send_formatted(struct redis *redis, const char *command, size_t size);
void redis_flush(struct redis *redis);

/* The oldest reply, or NULL. Nothing more is read until it is popped. */
const redisReply *redis_peek(struct redis *redis);
void redis_pop(struct redis *redis);

/* These take a reply of any type, and give an empty span, 0 or NULL for one of another. */
struct span redis_text(const redisReply *reply);
uint64_t redis_number(const redisReply *reply);
const redisReply *redis_element(const redisReply *reply, size_t index);

#endif
