/*
 * network.h - a transport for libcrier that moves only as many bytes as the simulation allows, and
 * that can be cut at any byte.
 */
#ifndef CRIER_TESTS_SIM_NETWORK_H
#define CRIER_TESTS_SIM_NETWORK_H

#include "client/lib/transport/transport.h"
#include "tests/sim/world.h"

struct line {
    struct crier_transport transport;
    struct world *world;
    const struct sender *sender;
    size_t attempt;             /* The index of the latest connection's HELLO. */
    struct path *path;          /* This is NULL before a connection and after a cut. */
    bool is_silent;             /* Until the next connection, nothing reaches the client. */
    size_t may_read, may_write; /* The client may move this many more bytes each way. */

    void (*before_hello)(struct line *line);
    void (*before_destroy)(struct line *line);
};

/* The caller may then set the two callbacks. */
void line_init(struct line *line, struct world *world, const struct sender *sender);

/* Let the client move this many bytes each way, until the next call. */
void line_allow(struct line *line, size_t may_read, size_t may_write);

/* Give the broker up to this much of what the client has written. */
void line_carry_to_broker(struct line *line, size_t most);

/* Break the connection, losing some of what is on its way. The client notices when it reads. */
void line_cut(struct line *line);

/* What was on a cut path may still reach the broker, even after its client is back on another. */
void path_deliver_late(struct world *world, struct path *path);

void paths_free(struct world *world);

/* These two operations suit any simulated transport. */
bool line_has_no_other_endpoint(struct crier_transport *transport);
int line_has_no_descriptor(const struct crier_transport *transport);

#endif
