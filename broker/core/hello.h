/*
 * hello.h - what a client asks for in its HELLO.
 */
#ifndef CRIER_BROKER_HELLO_H
#define CRIER_BROKER_HELLO_H

#include "broker/core/profile.h"
#include "broker/core/request.h"

struct hello {
    struct span name, key;
    struct span session; /* Empty unless the client resumes. */
    uint64_t received;
    uint64_t gather_ms, idle_ms, linger_ms;
    bool echo, hold;
    bool has_will;
    struct will will;
};

/* Read and check all of it, and set the session's user by its token. */
bool take_hello(struct hello *out, struct request *request);

#endif
