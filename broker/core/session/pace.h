/*
 * pace.h - the moments at which a client that reads once a frame wants to be written to.
 *
 * A moment has a timer only while messages wait for it, so an idle paced client costs no time.
 */
#ifndef CRIER_BROKER_PACE_H
#define CRIER_BROKER_PACE_H

#include "broker/core/session/session.h"

/* Replace the connection's moments. Returns false, and changes nothing, if memory is short. */
bool session_start_pacing(struct connection *connection, uint32_t first_us, uint32_t period_us);

/* Accepts a connection that is not paced. Messages that wait are written at once. */
void session_stop_pacing(struct connection *connection);

/* Have a paced connection written to at its next moment. */
void session_await_moment(struct connection *connection);

/* Wake one connection whose moment has come, or is about to. Returns false if there is none. */
bool session_wake_next_paced(struct sessions *all);

#endif
