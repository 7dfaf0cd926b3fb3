/*
 * output.h - from a session's stream to its link.
 */
#ifndef CRIER_BROKER_OUTPUT_H
#define CRIER_BROKER_OUTPUT_H

#include "broker/core/link.h"

/* Write until all is written or the link is blocked. Never ends a session or closes a link. */
void output_write(struct broker *broker, struct link *link);

#endif
