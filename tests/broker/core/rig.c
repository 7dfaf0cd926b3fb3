/*
 * rig.c - the broker's core on a clock, wires and a disk that a test controls.
 */
#include "tests/broker/core/rig.h"

#include "broker/core/session/lifecycle.h"
#include "broker/core/session/memory.h"

#include <stdio.h>
#include <sys/param.h>

enum {
    MAX_CLIENTS = 2048,
    WIDE_WINDOW = 1 << 24
};

static instant now, clock_step;
static struct rng id_source;
static struct wire clients[MAX_CLIENTS];
static size_t client_count;
static json_object *last_frame;

static instant read_clock(void)
{
    return now += clock_step;
}

static uint64_t read_wall_clock(void)
{
    return UINT64_C(1800000000000000) + now;
}

static void fill_random(void *out, size_t size)
{
    rng_fill(&id_source, out, size);
}

static struct wire *wire_of(const struct layer *layer)
{
    return CONTAINER_OF(layer, struct wire, layer);
}

static struct layer_read read_wire(struct layer *layer, uint8_t *space, size_t size)
{
    struct wire *wire = wire_of(layer);
    if (wire->input.size == 0)
        return (struct layer_read){.ended = wire->has_hung_up ? "it hung up" : NULL};
    size = span_copy(space, (struct span){wire->input.data, MIN(size, wire->input.size)}).size;
    wire->input = span_skip(wire->input, size);
    return (struct layer_read){.size = size, .has_more = wire->input.size > 0 || wire->has_hung_up};
}

static struct layer_write write_wire(struct layer *layer, const struct span *parts, size_t count)
{
    struct wire *wire = wire_of(layer);
    struct layer_write result = {.has_failed = wire->reset};
    allocation_pause(true);
    for (size_t i = 0; i < count && !result.is_blocked && !wire->reset; i++) {
        size_t space = wire->window > wire->output.size ? wire->window - wire->output.size : 0;
        struct span part = {parts[i].data, MIN(parts[i].size, space)};
        crier_buffer_append(&wire->output, part);
        result.size += part.size;
        result.is_blocked = part.size < parts[i].size;
    }
    allocation_pause(false);
    return result;
}

static size_t measure_wire(const struct layer *layer)
{
    (void)layer;
    return 0;
}

static void close_wire(struct layer *layer, bool gently)
{
    (void)gently;
    wire_of(layer)->broker = NULL;
}

struct broker *rig_broker(const struct limits *limits, uint64_t seed)
{
    now = 1000000;
    id_source.state = seed;
    return broker_new(&(struct broker_desc){
        .limits = limits != NULL ? *limits : limits_default(),
        .random = fill_random,
        .clock = read_clock,
        .wall_clock = read_wall_clock,
    });
}

void rig_set_clock_step(uint64_t us)
{
    clock_step = us;
}

static instant run_until_idle(struct broker *broker)
{
    instant next;
    for (int passes = 0; (next = broker_run(broker)) == AT_ONCE; passes++)
        require(passes < 1000000, "the broker never runs out of work");
    return next;
}

void rig_run(struct broker *broker)
{
    run_until_idle(broker);
}

void rig_pass(struct broker *broker, uint64_t ms)
{
    rig_pass_us(broker, after_ms(now, ms) - now);
}

void rig_pass_us(struct broker *broker, uint64_t us)
{
    instant end = now + us, next;
    while ((next = run_until_idle(broker)) <= end || now < end)
        now = MAX(now, earlier(next, end));
}

static struct span parse_rules(const char *text)
{
    allocation_pause(true);
    struct span rules = {scratch_alloc(strlen(text) + 1), *text != '\0' ? strlen(text) + 1 : 0};
    allocation_pause(false);
    for (size_t i = 0; i < rules.size; i++)
        ((char *)rules.data)[i] = (char)(text[i] == ' ' ? '\0' : text[i]);
    return rules;
}

void rig_set_user(struct broker *broker, const char *read, const char *write)
{
    struct user_desc ann = {
        .name = "ann",
        .digest = broker_digest_token(span_of("secret")),
        .rules[RIGHT_READ] = parse_rules(read),
        .may_inspect = true,
    };
    for (enum right right = RIGHT_DISPATCH; right < RIGHT_COUNT; right++)
        ann.rules[right] = parse_rules(write);
    struct users *users = broker_users_new();
    if (users != NULL)
        broker_users_add(users, &ann);
    broker_set_users(broker, users);
}

static void begin_write(struct disk *base, const struct disk_row *rows, size_t count,
                        uint64_t version_floor)
{
    struct slow_disk *disk = CONTAINER_OF(base, struct slow_disk, disk);
    disk->rows = rows;
    disk->row_count = count;
    disk->version_floor = version_floor;
}

void slow_disk_attach(struct slow_disk *disk, struct broker *broker)
{
    *disk = (struct slow_disk){.disk = {begin_write}};
    broker_set_disk(broker, &disk->disk);
}

void slow_disk_finish(struct slow_disk *disk, struct broker *broker, const char *problem)
{
    require(disk->rows != NULL, "the disk was given nothing to write");
    disk->rows = NULL;
    broker_on_written(broker, problem);
    rig_run(broker);
}

bool wire_open(struct wire *wire, struct broker *broker, size_t window)
{
    static const struct layer_ops ops = {read_wire, write_wire, measure_wire, close_wire};
    *wire = (struct wire){.layer = {&ops}, .window = window};
    wire->connection = broker_accept(broker, &wire->layer, &(struct peer_address){0});
    if (wire->connection != NULL)
        wire->broker = broker;
    return wire->broker != NULL;
}

void wire_offer(struct wire *wire, struct span bytes)
{
    wire->input = bytes;
    if (wire->broker != NULL)
        broker_on_readable(wire->connection);
}

size_t wire_feed(struct wire *wire, struct span bytes)
{
    if (wire->broker == NULL)
        return 0;
    wire_offer(wire, bytes);
    rig_run(wire->broker);
    size_t taken = bytes.size - wire->input.size;
    wire->input.size = 0;
    return taken;
}

void wire_drain(struct wire *wire, size_t size)
{
    crier_buffer_consume(&wire->output, size);
    if (wire->broker != NULL && wire->connection->is_blocked && wire->output.size < wire->window)
        broker_on_writable(wire->connection);
}

bool wire_hang_up(struct wire *wire)
{
    wire->has_hung_up = true;
    wire_feed(wire, (struct span){0});
    return wire->broker == NULL || wire->connection->session->state == SESSION_ENDED;
}

struct wire *rig_client(struct broker *broker, const char *options)
{
    require(client_count < MAX_CLIENTS, "too many clients for the rig");
    struct wire *wire = &clients[client_count++];
    if (!wire_open(wire, broker, WIDE_WINDOW) || !wire_send(wire, "[1, 1, 1, %s]", options))
        return wire;
    json_object *answer = wire_receive(wire), *session;
    allocation_pause(true);
    if (answer != NULL && json_pointer_get(answer, "/2/session", &session) == 0)
        snprintf(wire->session, sizeof(wire->session), "%s", json_text_at(answer, "/2/session"));
    allocation_pause(false);
    return wire;
}

struct wire *rig_resume(struct broker *broker, const struct wire *old)
{
    struct wire *wire = rig_client(
        broker, textf("{'token': 'secret', 'linger_ms': 9000, 'session': %s, 'received': 0}",
                      old->session));
    ck_assert_str_eq(wire->session, old->session);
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

    bool whole = wire_feed(wire, crier_buffer_span(&frame)) == frame.size;
    crier_buffer_free(&frame);
    return whole;
}

void wire_offer_many(struct wire *wire, int count, const char *format)
{
    struct crier_buffer frames = {0};
    for (int i = 0; i < count; i++) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
        json_pack_frame(&frames, textf(format, i, i));
#pragma GCC diagnostic pop
    }
    wire_offer(wire, span_copy(scratch_alloc(frames.size), crier_buffer_span(&frames)));
    crier_buffer_free(&frames);
}

void wire_send_many(struct wire *wire, int count, const char *format)
{
    wire_offer_many(wire, count, format);
    rig_run(wire->broker);
    require(wire->input.size == 0, "the broker stopped reading");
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
            rig_run(wire->broker);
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
                session_drop_connection(clients[i].connection, "the test is over");
        }
        rig_pass(broker, broker->all.limits.max_linger_ms);
        cache_clear_entries(&broker->cache.entries);
        routing_free_topics(&broker->router.topics);
        size_t counted = session_memory_used(&broker->all);
        require(broker->cache.journal.bytes > 0 || counted == 0,
                "%zu bytes are counted with no client left", counted);
    }
    broker_free(broker);
    while (client_count > 0)
        crier_buffer_free(&clients[--client_count].output);
    json_object_put(last_frame);
    last_frame = NULL;
}
