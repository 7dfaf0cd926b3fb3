/*
 * host.h - what the server shares with its connections.
 */
#ifndef CRIER_BROKER_HOST_H
#define CRIER_BROKER_HOST_H

#include "broker/core/broker.h"

struct server {
    struct event_base *loop;
    struct broker *broker;
    size_t connection_count;
    TAILQ_HEAD(, link) draining; /* Closed by the core, and read on so that no reset is sent. */

    int timer_fd;
    struct event *timer_event;
    instant timer_due;
    instant stop_by; /* NEVER while it runs. */
};

#endif
