/*
 * local.h - the back end of a broker that stands alone: the cache in its own memory.
 */
#ifndef CRIER_BROKER_LOCAL_H
#define CRIER_BROKER_LOCAL_H

#include "broker/core/backend.h"

extern const struct backend local_backend;

/* Remove up to `count` expired entries. */
void local_expire(struct broker *broker, size_t count);

#endif
