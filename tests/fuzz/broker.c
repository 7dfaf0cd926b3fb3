/*
 * broker.c - the broker's core, with three clients that send anything, stall, and hang up.
 *
 * The input is a script. Each step is a byte that picks a client and an action, then a chunk.
 */
#include "broker/core/broker.h"
#include "proto/pack.h"
#include "tests/fuzz/fuzz.h"

#include <sys/param.h>

enum action {
    SEND_FRAME, /* The chunk, after a length that is right. */
    SEND_BYTES,
    SAY_HELLO,
    STALL_OR_GO_ON,
    HANG_UP,
    WAIT,
    ACTIONS
};

struct client {
    struct link link;
    bool connected, stalled;
};

static instant now;
static uint8_t draws;

static instant read_clock(void)
{
    return now;
}

/* Session ids that the fuzzer can guess. */
static void draw(void *out, size_t size)
{
    memset(out, ++draws, size);
}

static ssize_t write_link(struct link *link, const struct iovec *vectors, size_t count, size_t size)
{
    (void)vectors, (void)count;
    return (ssize_t)(((struct client *)link)->stalled ? size / 2 : size);
}

static void resume_reading(struct link *link)
{
    (void)link;
}

static void close_link(struct link *link, bool gently)
{
    (void)gently;
    ((struct client *)link)->connected = false;
}

static void feed(struct broker *broker, struct client *client, struct span bytes)
{
    while (client->connected && bytes.size > 0) {
        struct iovec room = link_input_room(broker, &client->link);
        size_t size = MIN(room.iov_len, bytes.size);
        if (size == 0)
            return;
        memcpy(room.iov_base, bytes.data, size);
        link_on_input(broker, &client->link, size);
        bytes = span_skip(bytes, size);
    }
}

static void say_hello(struct broker *broker, struct client *client, uint64_t linger_ms)
{
    struct crier_buffer frame = {0};
    crier_frame_begin(&frame, CRIER_OP_HELLO, 1, 2);
    crier_pack_uint(&frame, CRIER_PROTOCOL_VERSION);
    crier_pack_map(&frame, 1);
    crier_pack_uint_pair(&frame, "linger_ms", linger_ms);
    feed(broker, client, crier_frame_end(&frame));
    crier_buffer_free(&frame);
}

static void act(struct broker *broker, struct client *client, enum action action, struct span chunk)
{
    if (!client->connected) {
        *client = (struct client){0};
        client->connected = link_open(broker, &client->link, &(struct peer_address){0});
    }
    if (action == SEND_FRAME)
        feed(broker, client, (struct span){(uint8_t[]){0xcc, (uint8_t)chunk.size}, 2});
    if (action == SEND_FRAME || action == SEND_BYTES)
        feed(broker, client, chunk);
    if (action == SAY_HELLO)
        say_hello(broker, client, chunk.size * 1000);
    if (action == STALL_OR_GO_ON) {
        client->stalled = !client->stalled;
        link_writable(broker, &client->link);
    }
    if (action == HANG_UP)
        link_end(broker, &client->link, "it hung up");
    if (action == WAIT)
        now = after_ms(now, 1 + chunk.size * 300);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct transport transport = {write_link, resume_reading, close_link};
    struct limits limits = limits_default();
    limits.max_frame = limits.max_backlog = limits.max_cache = 1024;
    limits.max_memory = 8192;
    limits.max_clients = limits.max_subscriptions = 5;
    now = 1;
    draws = 0;
    struct broker *broker = broker_new(&(struct broker_desc){
        .limits = limits, .transport = &transport, .random = draw, .clock = read_clock});

    struct client clients[3] = {0};
    for (struct span script = {data, size}; script.size > 0;) {
        unsigned step = script.data[0];
        script = span_skip(script, 1);
        act(broker, &clients[step / ACTIONS % 3], step % ACTIONS, take_chunk(&script));
        broker_tick(broker);
        broker_settle(broker);
    }
    broker_free(broker);
    return 0;
}
