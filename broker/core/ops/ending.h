/*
 * ending.h - what is left to do after a session has ended.
 */
#ifndef CRIER_BROKER_ENDING_H
#define CRIER_BROKER_ENDING_H

#include "broker/core/state.h"

/* Work on the queue of ended sessions, in turn, until it is empty or the turn is over. */
void ops_finish_ended_sessions(struct broker *broker);

#endif
