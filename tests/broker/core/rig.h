/*
 * rig.h - the broker's core on a clock, wires and a disk that a test controls.
 */
#ifndef CRIER_TESTS_RIG_H
#define CRIER_TESTS_RIG_H

#include "broker/core/state.h"
#include "tests/support/support.h"

/* A connection. What the broker writes waits in `output` until the test takes it. */
struct wire {
    struct layer layer;
    struct connection *connection;
    struct broker *broker; /* This is NULL once the core has closed the wire. */
    struct span input;     /* The broker may read this, during wire_feed(). */
    struct crier_buffer output;
    size_t window; /* `output` holds at most this much. */
    bool reset;    /* Writes fail. */
    bool has_hung_up;
    char session[64]; /* rig_client() keeps the session's id here, as JSON. */
};

/* A disk that finishes a write when the test says so. */
struct slow_disk {
    struct disk disk;
    const struct disk_row *rows; /* This is NULL while the disk is idle. */
    size_t row_count;
    uint64_t version_floor;
};

/* Session ids come from the seed. NULL only if allocations are made to fail. */
struct broker *rig_broker(const struct limits *limits, uint64_t seed);

/* Let the broker work until it has nothing to do at the present time. */
void rig_run(struct broker *broker);

/* Move the clock on, and let the broker work at each deadline on the way. */
void rig_pass(struct broker *broker, uint64_t ms);
void rig_pass_us(struct broker *broker, uint64_t us);

/* From now on the clock moves by this much each time that it is read, as though work took time. */
void rig_set_clock_step(uint64_t us);

/* Make ann, whose token is "secret", the only user. Her rules are separated by spaces. */
void rig_set_user(struct broker *broker, const char *read, const char *write);

void slow_disk_attach(struct slow_disk *disk, struct broker *broker);
void slow_disk_finish(struct slow_disk *disk, struct broker *broker, const char *problem);

/* ---- Bytes ---- */

bool wire_open(struct wire *wire, struct broker *broker, size_t window);

/* Run the broker, and return how much it took, which is nothing while it does not read. */
size_t wire_feed(struct wire *wire, struct span bytes);

/* Let the broker read these bytes, which must last, when it next runs. */
void wire_offer(struct wire *wire, struct span bytes);

/* Remove this much from the front of `output`. This does not run the broker. */
void wire_drain(struct wire *wire, size_t size);

/* End the wire's input, and run the broker. Returns false while the broker does not read it. */
bool wire_hang_up(struct wire *wire);

/* ---- Frames as JSON, with the broker run after each. ---- */

/* A wire that has said HELLO with these options, and has a wide window. */
struct wire *rig_client(struct broker *broker, const char *options);

/* Returns a new wire on which the old one's session has resumed, having received nothing. */
struct wire *rig_resume(struct broker *broker, const struct wire *old);

/* False if the broker did not take all of it. */
bool wire_send(struct wire *wire, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Send `count` frames at once. The format has one or two %d, each of which is a frame's number. */
void wire_send_many(struct wire *wire, int count, const char *format);

/* The same, but the broker reads them only when it next runs. */
void wire_offer_many(struct wire *wire, int count, const char *format);

/* The next frame other than an ACK, which lasts until the next call; NULL if none has come. */
json_object *wire_receive(struct wire *wire);

#define wire_expect(wire, ...) assert_json(wire_receive(wire), __VA_ARGS__)
#define wire_expect_nothing(wire) wire_expect(wire, "null")
#define wire_ask(wire, request, reply) \
    (wire_send(wire, "%s", request), wire_expect(wire, "%s", reply))

/* Free the broker, and the wires of rig_client(). Fails if the broker miscounted its memory. */
void rig_free(struct broker *broker);

#endif
