/*
 * lookahead.h - fetching the topics of the next few frames into the processor's cache.
 *
 * Among many topics a lookup is two cache misses, one after the other, and those are half the cost
 * of a message. Asked for together, the misses of a dozen messages overlap. It changes no result.
 */
#ifndef CRIER_BROKER_LOOKAHEAD_H
#define CRIER_BROKER_LOOKAHEAD_H

#include "broker/core/topics.h"

/* `input` begins with a frame, and need not be checked. Returns where to look ahead again. */
const uint8_t *look_ahead(const struct topics *topics, struct span input);

#endif
