/*
 * dialect.h - what the generator needs to speak one broker's protocol.
 *
 * No dialect parses a delivery. A dialect encodes the expected bytes beforehand, and room.c
 * compares them, so every protocol is checked as strictly and costs the generator the same.
 */
#ifndef CRIER_BENCH_DIALECT_H
#define CRIER_BENCH_DIALECT_H

#include "proto/buffer.h"

#include <stdio.h>

enum {
    TOPIC_NUMBERS = 1000000
};

struct client;

/* All topics have the same length, and use the syntax of crier and MQTT. */
struct topic {
    unsigned number;
    bool wild; /* The last level is '+'. */
    char name[24];
};

static inline struct topic topic_numbered(unsigned number, bool wild)
{
    struct topic topic = {.number = number, .wild = wild};
    snprintf(topic.name, sizeof(topic.name), "room/%06u/%s", number, wild ? "+" : "move");
    return topic;
}

typedef void encode_message_fn(struct crier_buffer *out, const struct topic *, struct span payload);

struct dialect {
    bool one_way;           /* A connection sends or receives, but not both. */
    bool speaks_before_tls; /* The server sends one line before the handshake. */
    size_t trailer;         /* How many bytes follow the payload of a message. */
    encode_message_fn *publication, *delivery;

    /* These queue a request, and count in client->awaited the answer that it will have. */
    void (*greet)(struct client *);
    void (*subscribe)(struct client *, const struct topic *); /* This awaits no answer. */
    void (*ping)(struct client *); /* The answer follows all earlier ones. */
    void (*store)(struct client *, const struct topic *, struct span payload); /* May be NULL. */
    void (*acknowledge)(struct client *); /* Only `resumable` clients send this. */

    /*
     * Act on the frame at the front of `in`, which is not an expected delivery.
     * Returns the frame's size, or 0 if the frame is incomplete.
     */
    size_t (*handle_frame)(struct client *, struct span in);

    /* Called when the broker closes the connection. If this is NULL, the run fails instead. */
    void (*on_close)(struct client *);
};

extern const struct dialect dialect_crier, dialect_nats, dialect_redis, dialect_mqtt,
    dialect_zeromq, dialect_relay;

/* ---- Shared by the dialects ---- */

void put_text(struct crier_buffer *out, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static inline void put_byte(struct crier_buffer *out, size_t value)
{
    crier_buffer_append(out, (struct span){&(uint8_t){(uint8_t)value}, 1});
}

/* Take a line, and its CRLF, from the front of *in. Returns false if the line is incomplete. */
bool take_line(struct span *line, struct span *in);

#endif
