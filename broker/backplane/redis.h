/*
 * redis.h - one connection to Redis: commands out, replies in. A zeroed struct is closed.
 *
 * hiredis formats and parses. Its asynchronous contexts are not used: they resolve names by
 * blocking, cannot leave a reply waiting, and in 0.14 can abort when a channel comes and goes.
 *
 * No function here returns an error. The first failure sets `problem`, and the owner then closes.
 */
#ifndef CRIER_BACKPLANE_REDIS_H
#define CRIER_BACKPLANE_REDIS_H

#include "proto/span.h"

#include <event2/event.h>
#include <hiredis/hiredis.h>
#include <netdb.h>
#include <openssl/types.h>

enum {
    MAX_COMMAND_WORDS = 272
};

struct redis {
    struct event *readable, *writable;
    struct event *wake; /* The owner's event, which is activated on input or a failure. */
    struct evbuffer *output;
    redisReader *reader;
    redisReply *next;      /* The reply that is parsed and not yet popped. */
    SSL *tls;              /* This is NULL on a plain connection. */
    char problem[160];     /* This is empty until the connection fails. */
    bool has_answered;     /* The server has sent a reply, or a certificate that is not trusted. */
    unsigned reads_left;   /* The reads that are allowed in this pass of the loop. */
    unsigned silent_ticks; /* The owner counts these, and any traffic resets them. */
};

/* Begin to connect. Commands may be sent at once. */
void redis_open(struct redis *redis, const struct addrinfo *address, struct event *wake);

/* Call this right after redis_open(). The server's certificate must be valid for `host`. */
void redis_start_tls(struct redis *redis, SSL_CTX *context, const char *host);

/* What Redis has not received yet is thrown away, so that it cannot arrive late. */
void redis_close(struct redis *redis);

/* Returns the encoded command, for redisFreeCommand(), or NULL if memory is short. */
char *redis_format(size_t *size, const struct span *words, size_t count);

/* Queue a command; redis_flush() writes. A formatted command is freed here, or once it is sent. */
void redis_send(struct redis *redis, const struct span *words, size_t count);
void redis_send_formatted(struct redis *redis, char *command, size_t size);
void redis_flush(struct redis *redis);

/* Returns the number of bytes that are queued and not yet written. */
size_t redis_unsent_bytes(const struct redis *redis);

/* Returns the number of bytes that are read and not yet parsed. */
size_t redis_input_bytes(const struct redis *redis);

/* Returns the oldest reply, or NULL. Nothing more is read until that reply is popped. */
const redisReply *redis_peek(struct redis *redis);
void redis_pop(struct redis *redis);

/* For NULL or a reply of another type, these return an empty span, 0 or NULL. */
struct span redis_text(const redisReply *reply);
uint64_t redis_number(const redisReply *reply);
const redisReply *redis_element(const redisReply *reply, size_t index);

#endif
