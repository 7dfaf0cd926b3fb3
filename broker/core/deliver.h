/*
 * deliver.h - from a message to the streams of its receivers.
 */
#ifndef CRIER_BROKER_DELIVER_H
#define CRIER_BROKER_DELIVER_H

#include "broker/core/broker.h"

/* Messages on one topic, back to back, in the frames that receivers get. */
struct run {
    struct span name;
    struct topic *topic; /* NULL if the topic has no record. */
    struct span frames;  /* Empty if they could not be allocated: then receivers get a GAP. */
    size_t count;
    struct session *sender; /* Whom a slow receiver holds, or NULL. */
    bool echo;              /* Whether the sender may be a receiver. */
};

/* Queue the run for this broker's receivers, and return their number. */
size_t deliver(struct broker *broker, const struct run *run);

/* Deliver live messages, and count them as dispatched. */
size_t deliver_live(struct broker *broker, const struct run *run);

/* A run of one DISPATCH as its sender spelt it. `topic` is NULL if it has no record yet. */
static inline struct run run_of_frame(struct ticket from, struct span name, struct topic *topic,
                                      struct span frame)
{
    return (struct run){
        .name = name,
        .topic = topic != NULL ? topic : topics_open(&from.broker->router.topics, name),
        .frames = frame,
        .count = 1,
        .sender = from.session,
        .echo = from.session->echo,
    };
}

/* A run of one message with this op, built in the broker's `message` buffer. */
struct run run_of_one(struct ticket from, enum crier_op op, struct span topic, struct span args);

/* Deliver live messages, and pass them to the back end for the other brokers. */
size_t dispatch(struct ticket from, const struct run *run);
size_t dispatch_one(struct ticket from, struct span topic, struct span args);

/* The longest run that takes no receiver far past the point where it would hold the sender. */
size_t deliver_headroom(struct broker *broker, const struct run *run);

#endif
