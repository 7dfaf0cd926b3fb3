/*
 * figures.h - the broker in numbers, for INSPECT and for metrics.
 */
#ifndef CRIER_BROKER_FIGURES_H
#define CRIER_BROKER_FIGURES_H

#include <stdint.h>

struct broker;

enum health {
    HEALTH_NONE, /* Not configured. */
    HEALTH_OK,
    HEALTH_FAILING,
};

/* What only ever grows. */
struct counters {
    uint64_t connections; /* Accepted. */
    uint64_t resumed;     /* Sessions. */
    uint64_t refused;     /* Requests that got an ERROR. */
    uint64_t holds;       /* Times that a slow client began to hold its senders. */
    uint64_t dispatched, delivered, unheard, dropped;
    uint64_t bytes_received, bytes_sent;
};

struct figures {
    struct counters total;
    uint64_t uptime_ms;
    uint64_t clients; /* Those that linger too. */
    uint64_t subscriptions, topics;
    uint64_t cached, cache_bytes;
    uint64_t memory_bytes; /* What max_memory bounds. */
    enum health disk, backplane;
};

struct figures broker_figures(const struct broker *broker);

#endif
