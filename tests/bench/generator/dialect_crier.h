/*
 * dialect_crier.h - the requests that only crier has.
 */
#ifndef CRIER_BENCH_DIALECT_CRIER_H
#define CRIER_BENCH_DIALECT_CRIER_H

#include "tests/bench/generator/client.h"

/* These only queue. The CACHE has no answer. */
void request_cache(struct client *, const struct topic *, struct span payload, uint64_t ttl_ms);
void request_bye(struct client *client);

/* These wait for the answer. */
uint64_t replay_cache(struct client *client); /* Returns how many messages came. */
uint64_t list_topics(struct client *client);  /* Returns how many rows came. */
uint64_t count_cached(struct client *client);

#endif
