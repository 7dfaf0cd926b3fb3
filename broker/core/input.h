/*
 * input.h - from the bytes of a link to its requests. The host's side of it is in link.h.
 */
#ifndef CRIER_BROKER_INPUT_H
#define CRIER_BROKER_INPUT_H

#include "broker/core/link.h"

/* Handle the frames that were left over when the link was paused. */
void input_resume(struct broker *broker, struct link *link);

#endif
