/*
 * dialect_crier.h - the requests that only crier has.
 */
#ifndef CRIER_BENCH_DIALECT_CRIER_H
#define CRIER_BENCH_DIALECT_CRIER_H

#include "tests/bench/generator/client.h"

/* These only queue a request. The CACHE has no answer. */
void request_cache(struct client *, const struct topic *, struct span payload, uint64_t ttl_ms);
void request_pace(struct client *client, uint64_t first_us, uint64_t period_us);

void request_bye(struct client *client);
void request_serve(struct client *client, const char *pattern); /* With the most concurrency. */

/* Queue an ANSWER that has the call's own args. */
void echo_call(struct client *client, const struct crier_frame *call);

/* These wait for the answer. */
uint64_t replay_cache(struct client *client);                /* Returns the number of messages. */
uint64_t list_topics(struct client *client);                 /* Returns the number of rows. */
uint64_t read_stat(struct client *client, const char *name); /* Asks INSPECT "broker". */

/*
 * Begin a frame in this thread's buffer, and pack its fields there. Then either append the frame
 * to `out`, or queue it as a request that will be answered.
 */
struct crier_buffer *begin_frame(enum crier_op op, uint32_t id, size_t fields);
void end_frame(struct crier_buffer *out);
void end_request(struct client *client);

/* Read the broker's frame at the front of `in`. Returns false if it has not all arrived. */
bool read_frame(struct crier_frame *out, struct span in);

#endif
