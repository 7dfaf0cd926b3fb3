/*
 * changes.h - CACHE and PULL, each one script in Redis.
 */
#ifndef CRIER_BACKPLANE_CHANGES_H
#define CRIER_BACKPLANE_CHANGES_H

#include "broker/core/backend.h"

void changes_store(struct ticket ticket, const struct store_request *request);
void changes_pull(struct ticket ticket, const struct pull_request *request);
void changes_await_will(struct ticket ticket);

#endif
