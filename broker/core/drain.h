/*
 * drain.h - sending a broker's clients to the other brokers, a few at a time.
 */
#ifndef CRIER_BROKER_DRAIN_H
#define CRIER_BROKER_DRAIN_H

#include "broker/core/state.h"

/* Do a turn's worth of the drain, if one has begun. Returns when to call again. */
instant drain_continue(struct broker *broker);

/* Leave the clients that were about to be sent away, because the broker is stopping. */
void drain_abandon(struct broker *broker);

#endif
