/*
 * stopping.h - how a broker stops. broker.h has the functions that its host calls for that.
 */
#ifndef CRIER_BROKER_STOPPING_H
#define CRIER_BROKER_STOPPING_H

#include "broker/core/state.h"

/* Take the next step of a stop, if one is under way. Returns when to call again. */
instant stopping_continue(struct broker *broker);

/* End every session now, with no will, and free all that they had. */
void stopping_end_all_sessions(struct broker *broker);

#endif
