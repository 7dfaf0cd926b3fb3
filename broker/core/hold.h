/*
 * hold.h - a client that is behind stops its senders from being read, so that a burst loses
 * nothing.
 *
 * A sender waits for one receiver at a time. If another is behind too, that one holds it at its
 * next message.
 */
#ifndef CRIER_BROKER_HOLD_H
#define CRIER_BROKER_HOLD_H

#include "broker/core/link.h"

/* Whether this receiver would hold a sender now. */
bool hold_is_possible(const struct broker *broker, const struct session *receiver);

void hold_sender(struct broker *broker, struct session *receiver, struct session *sender);

/* Let go of the senders that the receiver holds, if any. */
void hold_release(struct broker *broker, struct session *receiver);

/* After a write to the receiver. */
void hold_on_progress(struct broker *broker, struct session *receiver);

void hold_on_timer(struct broker *broker, struct timer *timer);

/* Take a sender's link out of the hold that it is in, if any. */
void hold_forget(struct link *link);

#endif
