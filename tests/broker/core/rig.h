/*
 * rig.h - the broker's core on a clock, wires and a disk that a test works by hand.
 */
#ifndef CRIER_TESTS_RIG_H
#define CRIER_TESTS_RIG_H

#include "broker/core/broker.h"
#include "tests/support/support.h"

/* A connection. What the broker writes waits in `output` until the test takes it. */
struct wire {
    struct link link;
    struct broker *broker; /* NULL once the core has closed it. */
    struct crier_buffer output;
    size_t window; /* The most that `output` holds. */
    bool reset;    /* Writes fail. */
};

/* A disk that finishes a batch when the test says so. */
struct slow_disk {
    struct disk disk;
    const struct changes *batch; /* NULL while it is idle. */
};

/* Session ids come from the seed. NULL only if allocations are made to fail. */
struct broker *rig_broker(const struct limits *limits, uint64_t seed);

/* Move the clock on, settling at each deadline on the way. */
void rig_pass(struct broker *broker, uint64_t ms);

void slow_disk_attach(struct slow_disk *disk, struct broker *broker);
void slow_disk_finish(struct slow_disk *disk, struct broker *broker, const char *problem);

/* ---- Bytes. None of these settles. ---- */

bool wire_open(struct wire *wire, struct broker *broker, size_t window);

/* Returns how much the broker took, which is nothing while it does not read. */
size_t wire_feed(struct wire *wire, struct span bytes);

/* Remove this much from the front of `output`. */
void wire_drain(struct wire *wire, size_t size);

/* Tell the broker that the connection has ended. False while it does not read. */
bool wire_hang_up(struct wire *wire);

/* ---- Frames as JSON, with the broker settled after each. ---- */

/* A wire that has said HELLO with these options, and has a wide window. */
struct wire *rig_client(struct broker *broker, const char *options);

/* False if the broker did not take all of it. */
bool wire_send(struct wire *wire, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The next frame other than an ACK, which lasts until the next call; NULL if none has come. */
json_object *wire_receive(struct wire *wire);

#define wire_expect(wire, ...) assert_json(wire_receive(wire), __VA_ARGS__)
#define wire_expect_nothing(wire) wire_expect(wire, "null")
#define wire_ask(wire, request, reply) \
    (wire_send(wire, "%s", request), wire_expect(wire, "%s", reply))

/* Free the broker, and the wires of rig_client(). Fails if the broker miscounted its memory. */
void rig_free(struct broker *broker);

#endif
