/*
 * rig.c - the broker's core on a clock, wires and a disk that a test works by hand.
 */
#include "tests/broker/core/rig.h"

enum {
    MAX_CLIENTS = 256,
    WIDE_WINDOW = 1 << 24
};

static instant now;
static struct rng id_source;
static struct wire clients[MAX_CLIENTS];
static size_t client_count;
static json_object *last_frame;

static instant read_clock(void)
{
    return now;
}

static void fill_random(void *out, size_t size)
{
    rng_fill(&id_source, out, size);
}

static struct wire *wire_of(struct link *link)
{
    return CONTAINER_OF(link, struct wire, link);
}

static ssize_t write_wire(struct link *link, const struct iovec *vectors, size_t count, size_t size)
{
    struct wire *wire = wire_of(link);
    if (wire->reset)
        return -1;
    size_t room = wire->window > wire->output.size ? wire->window - wire->output.size : 0;
    size_t taken = size < room ? size : room, left = taken;
    allocation_pause(true);
    for (size_t i = 0; i < count && left > 0; i++) {
        struct span part = {vectors[i].iov_base,
                            vectors[i].iov_len < left ? vectors[i].iov_len : left};
        crier_buffer_append(&wire->output, part);
        left -= part.size;
    }
    allocation_pause(false);
    return (ssize_t)taken;
}

static void resume_reading(struct link *link)
{
    (void)link; /* wire_feed() asks each time. */
}

static void close_wire(struct link *link, bool gently)
{
    (void)gently;
    wire_of(link)->broker = NULL;
}

struct broker *rig_broker(const struct limits *limits, uint64_t seed)
{
    static const struct transport transport = {write_wire, resume_reading, close_wire};
    now = 1000000;
    id_source.state = seed;
    return broker_new(&(struct broker_desc){
        .limits = limits != NULL ? *limits : limits_default(),
        .transport = &transport,
        .random = fill_random,
        .clock = read_clock,
    });
}

void rig_pass(struct broker *broker, uint64_t ms)
{
    instant end = after_ms(now, ms), next;
    while ((next = broker_settle(broker)) <= end || now < end) {
        if (next > now)
            now = earlier(next, end);
        broker_tick(broker);
    }
}

static void begin_batch(struct disk *disk, const struct changes *batch)
{
    CONTAINER_OF(disk, struct slow_disk, disk)->batch = batch;
}

void slow_disk_attach(struct slow_disk *disk, struct broker *broker)
{
    *disk = (struct slow_disk){.disk = {begin_batch}};
    journal_attach(&broker->journal, &disk->disk);
}

void slow_disk_finish(struct slow_disk *disk, struct broker *broker, const char *problem)
{
    require(disk->batch != NULL, "the disk was given nothing to write");
    disk->batch = NULL;
    journal_on_written(broker, problem);
    broker_settle(broker);
}

bool wire_open(struct wire *wire, struct broker *broker, size_t window)
{
    *wire = (struct wire){.window = window};
    if (link_open(broker, &wire->link, &(struct peer_address){0}))
        wire->broker = broker;
    return wire->broker != NULL;
}

size_t wire_feed(struct wire *wire, struct span bytes)
{
    size_t taken = 0;
    while (taken < bytes.size && wire->broker != NULL) {
        struct iovec room = link_input_room(wire->broker, &wire->link);
        size_t size = bytes.size - taken < room.iov_len ? bytes.size - taken : room.iov_len;
        if (size == 0)
            break;
        memcpy(room.iov_base, bytes.data + taken, size);
        link_on_input(wire->broker, &wire->link, size);
        taken += size;
    }
    return taken;
}

void wire_drain(struct wire *wire, size_t size)
{
    crier_buffer_consume(&wire->output, size);
    if (wire->broker != NULL && wire->link.blocked && wire->output.size < wire->window)
        link_writable(wire->broker, &wire->link);
}

bool wire_hang_up(struct wire *wire)
{
    if (wire->broker != NULL && link_input_room(wire->broker, &wire->link).iov_len > 0)
        link_end(wire->broker, &wire->link, "it hung up");
    return wire->broker == NULL || wire->link.session->state == SESSION_ENDED;
}

struct wire *rig_client(struct broker *broker, const char *options)
{
    require(client_count < MAX_CLIENTS, "too many clients for the rig");
    struct wire *wire = &clients[client_count++];
    if (wire_open(wire, broker, WIDE_WINDOW) && wire_send(wire, "[1, 1, 1, %s]", options))
        wire_receive(wire);
    return wire;
}

bool wire_send(struct wire *wire, const char *format, ...)
{
    struct crier_buffer frame = {0};
    va_list args;
    va_start(args, format);
    allocation_pause(true);
    json_pack_frame(&frame, vtextf(format, args));
    allocation_pause(false);
    va_end(args);

    struct broker *broker = wire->broker;
    bool whole = wire_feed(wire, crier_buffer_span(&frame)) == frame.size;
    crier_buffer_free(&frame);
    if (broker != NULL)
        broker_settle(broker);
    return whole;
}

json_object *wire_receive(struct wire *wire)
{
    struct crier_frame frame;
    struct span body = {0};
    do {
        json_object_put(last_frame);
        last_frame = NULL;
        wire_drain(wire, 0);
        if (wire->broker != NULL)
            broker_settle(wire->broker);
        enum crier_frame_status status =
            crier_frame_read(&frame, crier_buffer_span(&wire->output), SIZE_MAX, CRIER_REPLY_DEPTH);
        if (status == CRIER_FRAME_PARTIAL)
            return NULL;
        require(status == CRIER_FRAME_OK, "from the broker: %s", crier_frame_problem(status));
        crier_frame_split(&body, frame.raw, SIZE_MAX);
        allocation_pause(true);
        last_frame = json_unpack(body);
        allocation_pause(false);
        wire_drain(wire, frame.raw.size);
    } while (frame.op == CRIER_OP_ACK);
    return last_frame;
}

void rig_free(struct broker *broker)
{
    if (broker != NULL) {
        broker_stop(broker);
        for (size_t i = 0; i < client_count; i++) {
            if (clients[i].broker != NULL)
                link_drop(broker, &clients[i].link, "the test is over");
        }
        require(broker->journal.bytes > 0 || broker_memory(broker) == 0,
                "%zu bytes are counted with no client left", broker_memory(broker));
    }
    broker_free(broker);
    while (client_count > 0)
        crier_buffer_free(&clients[--client_count].output);
    json_object_put(last_frame);
    last_frame = NULL;
}
