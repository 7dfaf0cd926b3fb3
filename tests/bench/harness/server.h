/*
 * server.h - the brokers that take part, and their processes.
 */
#ifndef CRIER_BENCH_SERVER_H
#define CRIER_BENCH_SERVER_H

#include "tests/bench/harness/trial.h"

#include <sys/queue.h>
#include <sys/types.h>

enum {
    BROKER_COUNT = 7
};

struct role;
struct server;

enum broker_kind {
    BROKER_OURS,
    BROKER_PEER,
    BROKER_LIMIT, /* This is no real broker: it shows the least that the work can cost. */
};

struct broker {
    const char *name; /* The name that --brokers takes. */
    enum broker_kind kind;
    const struct dialect *dialect;
    const char *program; /* NULL means settings.crierd. */
    const char *version_option;
    char *(*arguments)(const struct server *server); /* Also writes any files that it names. */
};

extern const struct broker broker_crier, broker_nats, broker_redis, broker_valkey, broker_mosquitto,
    broker_zeromq, broker_relay;
extern const struct broker *const brokers[BROKER_COUNT];

/* A broker as it is set up for one line of a table. */
struct entrant {
    const char *name;
    const struct broker *broker;
    bool plain;          /* The sessions are not resumable. */
    bool uses_websocket; /* Only crier and NATS can. */
    bool uses_tls;       /* ZeroMQ and the relay cannot. */
    bool is_paced;       /* The players of game.h send PACE. */
    unsigned gather_ms;
    unsigned size; /* The workload decides what this counts. */

    /* These are for a workload whose lines are separate cases. A case can be run alone, by name. */
    void (*run)(const struct entrant *);
    const char *title;
};

/* The caller fills in the first group of fields. */
struct server {
    const struct entrant *entrant;
    bool saves_memory;   /* The broker is tuned for memory, not for speed. */
    bool durable;        /* What is stored is on disk before it is acknowledged. */
    bool tls;            /* crierd also listens on `tls_port`, with a self-signed certificate. */
    const char *options; /* More options for crierd, or NULL. */
    const struct server *backplane;
    char *(*make_token)(const struct role *role); /* This is NULL if crierd asks for no token. */

    uint16_t port, tls_port;
    uint16_t subscriber_port; /* Where subscribers connect, if the dialect is one-way. */
    pid_t pid;
    clockid_t cpu_clock;
    LIST_ENTRY(server) in_running;
};

/* Start the server on the brokers' core, and wait until it listens. */
void server_start(struct server *server);

/* Ask the server to stop, and fail unless it does so cleanly. */
void server_stop(struct server *server);

/* End the server at once, whatever it has left to do. */
void server_kill(struct server *server);

/*
 * Close every socket and stop every crierd, so that a profiler or sanitizer in it can report.
 * The end of the trial kills the other servers.
 */
void server_stop_ours(void);

/* Returns a blocking socket, or -1 with errno set. */
int server_connect(uint16_t port);

/* Returns the CPU time so far in nanoseconds, of all threads, user and system. */
int64_t server_cpu(const struct server *server);

double server_resident_bytes(const struct server *server);

/* Returns false if the broker is not installed. */
bool broker_version(char *out, size_t capacity, const struct broker *broker);

#endif
