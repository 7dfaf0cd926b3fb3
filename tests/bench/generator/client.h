/*
 * client.h - the generator's connections, and the loop that serves a crowd of them.
 *
 * Requests are only queued. A step of the crowd writes each client's requests in one call, and then
 * reads. A crowd is the set of clients that one thread serves.
 */
#ifndef CRIER_BENCH_CLIENT_H
#define CRIER_BENCH_CLIENT_H

#include "proto/frame.h"
#include "tests/bench/generator/dialect.h"
#include "tests/bench/generator/tls.h"
#include "tests/bench/generator/websocket.h"
#include "tests/bench/harness/server.h"

#include <sys/queue.h>

/* What a client does. Only the relay, which cannot read topics, is told the rooms. */
struct role {
    bool sends, receives, stores;
    unsigned sends_to, receives_from; /* The numbers of the rooms' first topics. */
    size_t frame_size;

    /* Only the clients of neighbour.h use these. */
    bool tls; /* The client connects to the server's TLS port. */
    const char *token;
    unsigned linger_ms;
    bool answers_calls;
    struct tally *tally;
};

struct client {
    struct crowd *crowd;
    const struct server *server;
    const struct dialect *dialect;
    struct role role;
    struct receiver *receiver; /* This is NULL if the client expects no deliveries. */

    int fd;
    struct websocket websocket; /* This is used only if the entrant says so. */
    SSL *tls;                   /* The same goes for this. */
    struct crier_buffer out, partial;
    size_t written; /* How many bytes of `out` are written. */
    bool queued;    /* The client is in the crowd's list of writers. */
    bool blocked;   /* The socket is full. */
    bool paused;    /* The client reads nothing. */
    bool greeted, leaving;
    unsigned awaited; /* How many answers the client waits for. */

    /* Only crier's dialect uses these. The offsets are those of a resumable session. */
    bool resumable;
    uint8_t session[CRIER_SESSION_ID_SIZE];
    uint64_t sent, received, reported;
    uint64_t acks_received; /* How many of the unacknowledged bytes are the broker's ACKs. */
    int64_t ack_due;        /* When the next ACK must go, or 0 if none is owed. */
    int64_t arrival; /* If it is paced: when its last read's bytes came, by the wall clock; or 0. */
    uint64_t replayed;
    bool ignores_live;          /* The client subscribed only for a replay. */
    struct crier_buffer result; /* The result in the last OK. */

    SLIST_ENTRY(client) in_crowd, in_writers;
    TAILQ_ENTRY(client) in_owing_acks;
};

/* One thread's clients. */
struct crowd {
    int epoll;
    SLIST_HEAD(, client) clients, writers;
    TAILQ_HEAD(, client) owing_acks; /* The clients that owe an ACK, earliest first. */
    struct crier_buffer input;
    unsigned awaited; /* How many answers all the clients wait for. */
    int64_t last_heard;
    bool is_polling;
};

struct crowd *crowd_new(void);

/* Write what is queued, then read what has arrived, waiting no later than `deadline`. */
void crowd_step(struct crowd *crowd, int64_t deadline);

/* Step until the broker sends something. After 10 s, fail and name `what` as missing. */
void crowd_await(struct crowd *crowd, const char *what);

void crowd_await_answers(struct crowd *crowd);

/* Wait until the broker has acted on all that every client has sent. */
void crowd_sync(struct crowd *crowd);

void crowd_idle(struct crowd *crowd, int64_t duration);

/* Idle until both ends have sent every ACK that they owe. */
void crowd_await_acks(struct crowd *crowd);

/* While the crowd is polling, no step serves its clients: call client_poll() and client_write(). */
void crowd_set_polling(struct crowd *crowd, bool is_polling);

/* Reset every connection. */
void crowd_hang_up(struct crowd *crowd);

/* Connect and greet. Await the answer before sending more. */
struct client *client_new(struct crowd *crowd, const struct server *server, struct role role);

/* Like client_new(), but in a given dialect, and without waiting for earlier greetings. */
struct client *client_open(struct crowd *crowd, const struct server *server,
                           const struct dialect *dialect, struct role role);

/* Hanging up resets the connection. Connecting again resumes a resumable session. */
void client_hang_up(struct client *client);
void client_connect(struct client *client);

/* Returns the buffer in which to queue bytes for the next step to write. */
struct crier_buffer *client_output(struct client *client);

/* Write what is queued, as far as the socket takes it. */
void client_write(struct client *client);

/* Read once, and queue an ACK if one is due, or is worth adding to the next write as in libcrier.
 */
void client_poll(struct client *client);

void client_set_paused(struct client *client, bool paused);

/* The dialects count their requests and answers with these. */
void client_expect_answer(struct client *client);
void client_take_answer(struct client *client);

#endif
