/*
 * host.c - libcrier-memory: it hosts the broker's core, as crierd does, but inside a game.
 *
 * A connection is a pair of rings. The core holds one end as a layer, and libcrier's
 * transport/memory.c holds the other. The stream is freed when both have let go.
 */
#include "broker/core/broker.h"
#include "client/lib/transport/embedded.h"
#include "client/memory/ring.h"

#include <crier/memory.h>
#include <stdlib.h>

/* A request and its replies take two or three passes. The limit keeps a flood out of a frame. */
enum {
    MAX_PASSES = 4
};

struct crier_embedded_broker {
    struct broker *core;
    instant (*clock)(void);
    instant due;
};

struct crier_embedded_stream {
    struct layer layer;
    struct crier_embedded_broker *broker;
    struct connection *connection; /* This is NULL once the core has closed its end. */
    void (*wake)(void *context);   /* This is NULL once the client has closed its end. */
    void *context;
    bool is_core_blocked, is_client_blocked;
    struct ring to_core, to_client;
};

/* This stands in for broker/base/peer_address.c, which needs the system's socket headers. */
const char *peer_address_format(char out[PEER_ADDRESS_TEXT_SIZE],
                                const struct peer_address *address)
{
    (void)out;
    (void)address;
    return "memory";
}

/* ---- The core's end ---- */

static struct crier_embedded_stream *stream_of(struct layer *layer)
{
    return (struct crier_embedded_stream *)layer;
}

static struct layer_read read_layer(struct layer *layer, uint8_t *space, size_t size)
{
    struct crier_embedded_stream *stream = stream_of(layer);
    size = ring_take(&stream->to_core, space, size);
    if (stream->wake == NULL)
        return (struct layer_read){
            .size = size, .has_more = true, .ended = size == 0 ? "the client hung up" : NULL};
    if (stream->is_client_blocked)
        stream->wake(stream->context);
    stream->is_client_blocked = false;
    return (struct layer_read){.size = size, .has_more = stream->to_core.size > 0};
}

static struct layer_write write_layer(struct layer *layer, const struct span *parts, size_t count)
{
    struct crier_embedded_stream *stream = stream_of(layer);
    struct layer_write result = {.has_failed = stream->wake == NULL};
    for (size_t i = 0; i < count && !result.has_failed && !result.is_blocked; i++) {
        size_t size = ring_put(&stream->to_client, parts[i]);
        result.size += size;
        result.is_blocked = size < parts[i].size;
    }
    stream->is_core_blocked = result.is_blocked;
    if (result.size > 0)
        stream->wake(stream->context);
    return result;
}

/* The rings do not count towards the broker's limit, just as the buffers of crierd's sockets. */
static size_t measure_layer(const struct layer *layer)
{
    (void)layer;
    return 0;
}

static void close_layer(struct layer *layer, bool gently)
{
    (void)gently;
    struct crier_embedded_stream *stream = stream_of(layer);
    stream->connection = NULL;
    if (stream->wake != NULL)
        stream->wake(stream->context);
    else
        free(stream);
}

static const struct layer_ops stream_layer_ops = {read_layer, write_layer, measure_layer,
                                                  close_layer};

/* ---- The client's end ---- */

static void report_readable(struct crier_embedded_stream *stream)
{
    broker_on_readable(stream->connection);
    stream->broker->due = AT_ONCE;
}

static void report_writable(struct crier_embedded_stream *stream)
{
    if (!stream->is_core_blocked || stream->connection == NULL)
        return;
    stream->is_core_blocked = false;
    broker_on_writable(stream->connection);
    stream->broker->due = AT_ONCE;
}

static struct crier_embedded_stream *connect_stream(struct crier_embedded_broker *broker,
                                                    void (*wake)(void *context), void *context)
{
    struct crier_embedded_stream *stream = calloc(1, sizeof(*stream));
    if (stream == NULL)
        return NULL;
    stream->layer.ops = &stream_layer_ops;
    stream->broker = broker;
    stream->wake = wake;
    stream->context = context;
    stream->connection = broker_accept(broker->core, &stream->layer, &(struct peer_address){0});
    if (stream->connection == NULL) {
        free(stream);
        return NULL;
    }
    return stream;
}

static void disconnect_stream(struct crier_embedded_stream *stream)
{
    if (stream->connection == NULL) {
        free(stream);
        return;
    }
    stream->wake = NULL;
    report_readable(stream);
    report_writable(stream);
}

static int read_stream(struct crier_embedded_stream *stream, void *out, size_t capacity)
{
    if (stream->to_client.size == 0)
        return stream->connection != NULL ? 0 : -1;
    report_writable(stream);
    return (int)ring_take(&stream->to_client, out, capacity);
}

static size_t write_stream(struct crier_embedded_stream *stream, const void *bytes, size_t size)
{
    if (stream->connection == NULL)
        return 0;
    size_t taken = ring_put(&stream->to_core, (struct span){bytes, size});
    stream->is_client_blocked |= taken < size;
    report_readable(stream);
    return taken;
}

/* ---- The broker ---- */

static struct crier_embedded_broker *create_broker(const struct crier_embedded_system *system)
{
    struct broker_desc desc = {.limits = limits_default(),
                               .random = system->random,
                               .clock = system->clock,
                               .wall_clock = system->wall_clock};
    struct crier_embedded_broker *broker = malloc(sizeof(*broker));
    if (broker == NULL || (broker->core = broker_new(&desc)) == NULL) {
        free(broker);
        return NULL;
    }
    broker->clock = system->clock;
    broker->due = NEVER;
    return broker;
}

static void destroy_broker(struct crier_embedded_broker *broker)
{
    broker_free(broker->core);
    free(broker);
}

static instant run_broker(struct crier_embedded_broker *broker)
{
    for (int pass = 0; pass < MAX_PASSES && broker->due <= broker->clock(); pass++)
        broker->due = broker_run(broker->core);
    return broker->due;
}

/* ---- Registering with libcrier ---- */

void crier_memory_enable(void)
{
    static const struct crier_embedded_ops ops = {
        .size = sizeof(ops),
        .create = create_broker,
        .destroy = destroy_broker,
        .run = run_broker,
        .connect = connect_stream,
        .disconnect = disconnect_stream,
        .read = read_stream,
        .write = write_stream,
    };
    crier_memory_register(&ops);
}

/* We register before the constructors of a C++ program's globals, which may open a client. */
#ifdef _MSC_VER
#pragma section(".CRT$XCT", read)
__declspec(allocate(".CRT$XCT")) void (*crier_memory_constructor)(void) = crier_memory_enable;
/* Nothing refers to that pointer, so an optimising linker would drop it. */
#ifdef _M_IX86
#pragma comment(linker, "/include:_crier_memory_constructor")
#else
#pragma comment(linker, "/include:crier_memory_constructor")
#endif
#else
__attribute__((constructor(101))) static void enable_at_start(void)
{
    crier_memory_enable();
}
#endif
