/*
 * interests.h - the patterns that this broker's clients want, each a channel in Redis.
 */
#ifndef CRIER_BACKPLANE_INTERESTS_H
#define CRIER_BACKPLANE_INTERESTS_H

#include "proto/span.h"

struct backplane;

/* Counted: each add that succeeds needs a remove. False if memory is short. */
bool interests_add(struct backplane *backplane, struct span pattern);
void interests_remove(struct backplane *backplane, struct span pattern);

/* The uplink has opened: subscribe to all that is wanted. */
void interests_restore(struct backplane *backplane);

void interests_free(struct backplane *backplane);

#endif
