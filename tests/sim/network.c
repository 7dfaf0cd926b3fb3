/*
 * network.c - the simulated transport, on the rig's wires.
 */
#include "tests/sim/network.h"

#include "tests/sim/host.h"

#include <stdlib.h>

static struct line *line_of(struct crier_transport *transport)
{
    return (struct line *)transport;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void carry_to_broker(struct path *path, size_t most)
{
    struct span bytes = {path->to_broker.data, smaller(path->to_broker.size, most)};
    crier_buffer_consume(&path->to_broker, wire_feed(&path->wire, bytes));
}

void line_carry_to_broker(struct line *line, size_t most)
{
    if (line->path != NULL)
        carry_to_broker(line->path, most);
}

void line_allow(struct line *line, size_t may_read, size_t may_write)
{
    line->may_read = line->is_silent ? 0 : may_read;
    line->may_write = may_write;
    line->transport.is_blocked = false;
}

/* If a path loses more than the broker keeps for a resume, the session ends without its will. */
static void note_lost_bytes(struct world *world, const struct path *path)
{
    if (path->lost + path->wire.window + MAX_FRAME <= world->max_backlog)
        return;
    world->attempts[path->attempt].may_lack_will = true;
    world->attempts[path->resumes].may_lack_will = true;
}

void line_cut(struct line *line)
{
    struct path *path = line->path;
    if (path == NULL)
        return;
    note_lost_bytes(line->world, path);
    path->to_broker.size = rng_below(&line->world->rng, path->to_broker.size + 1);
    path->is_cut = true;
    line->path = NULL;
}

void path_deliver_late(struct world *world, struct path *path)
{
    if (!path->is_cut)
        return;
    carry_to_broker(path, SIZE_MAX);
    path->lost += path->wire.output.size;
    note_lost_bytes(world, path);
    wire_drain(&path->wire, path->wire.output.size);
    if (path->to_broker.size == 0)
        wire_hang_up(&path->wire);
}

void paths_free(struct world *world)
{
    for (size_t i = 0; i < world->path_count; i++) {
        crier_buffer_free(&world->paths[i]->wire.output);
        crier_buffer_free(&world->paths[i]->to_broker);
        free(world->paths[i]);
    }
}

/* ---- What the engine calls ---- */

static int line_connect(struct crier_transport *transport, size_t server, struct crier_fault *fault)
{
    (void)server, (void)fault;
    struct line *line = line_of(transport);
    struct world *world = line->world;
    struct rng *rng = &world->rng;
    struct path *path = calloc(1, sizeof(*path));
    verify(world, path != NULL && world->path_count < MAX_EVENTS - 1, "too many connections");
    wire_open(&path->wire, world->broker, rng_one_in(rng, 4) ? 20000 : rng_between(rng, 1, 1000));
    world->paths[world->path_count++] = line->path = path;
    path->attempt = line->attempt = world->attempt_count++;
    path->resumes = line->sender->session;
    line->is_silent = false;
    transport->state = CRIER_TRANSPORT_OPEN;
    if (line->before_hello != NULL)
        line->before_hello(line);
    return 1;
}

static void line_disconnect(struct crier_transport *transport)
{
    line_cut(line_of(transport));
    *transport = (struct crier_transport){.ops = transport->ops};
}

bool line_has_no_other_endpoint(struct crier_transport *transport)
{
    (void)transport;
    return false;
}

static int line_read(struct crier_transport *transport, void *out, size_t capacity,
                     struct crier_fault *fault)
{
    struct line *line = line_of(transport);
    struct wire *wire = line->path != NULL ? &line->path->wire : NULL;
    if (wire == NULL || (wire->broker == NULL && wire->output.size == 0))
        return crier_fault_set(fault, CRIER_ECONNECT, "the connection was cut");
    size_t size = smaller(smaller(wire->output.size, line->may_read), capacity);
    span_copy(out, (struct span){wire->output.data, size});
    wire_drain(wire, size);
    line->may_read -= size;
    return (int)size;
}

static size_t line_write(struct crier_transport *transport, const struct span *spans, size_t count)
{
    struct line *line = line_of(transport);
    size_t total = 0;
    for (size_t i = 0; i < count && line->path != NULL; i++) {
        struct span bytes = {spans[i].data, smaller(spans[i].size, line->may_write)};
        crier_buffer_append(&line->path->to_broker, bytes);
        line->may_write -= bytes.size;
        total += bytes.size;
    }
    transport->is_blocked = total == 0;
    return total;
}

/* A client waits only in crier_close(). The broker, the disk and the network go on meanwhile. */
static bool line_wait(struct crier_transport *transport, double seconds)
{
    struct line *line = line_of(transport);
    struct world *world = line->world;
    size_t most = rng_between(&world->rng, 1, 4000);
    line_carry_to_broker(line, most);
    if (rng_one_in(&world->rng, 30))
        line_cut(line);
    host_finish_write(world, false);
    host_pass_time(world, smaller(1 + (size_t)(seconds * 1000), 5));
    line_allow(line, most, most);
    return true;
}

int line_has_no_descriptor(const struct crier_transport *transport)
{
    (void)transport;
    return CRIER_ESYSTEM;
}

static void line_destroy(struct crier_transport *transport)
{
    struct line *line = line_of(transport);
    if (line->before_destroy != NULL)
        line->before_destroy(line);
    line_disconnect(transport);
}

void line_init(struct line *line, struct world *world, const struct sender *sender)
{
    static const struct crier_transport_ops ops = {
        .connect = line_connect,
        .disconnect = line_disconnect,
        .next_endpoint = line_has_no_other_endpoint,
        .read = line_read,
        .write = line_write,
        .wait = line_wait,
        .descriptor = line_has_no_descriptor,
        .destroy = line_destroy,
    };
    *line = (struct line){.transport.ops = &ops, .world = world, .sender = sender};
}
