/*
 * game.c - the game's frame loop, its room and its network, which all advance in small ticks.
 */
#include "tests/sim/game.h"

#include "proto/pack.h"
#include "tests/sim/network.h"

enum {
    TICK_US = 50,
    MESSAGES_PER_SECOND = 9 * 60,
    WINDOW = 1 << 24
};

static uint64_t now_us;

static double read_clock(void)
{
    return (double)now_us / 1e6;
}

/* ---- The network ---- */

static void lane_send(struct game *game, struct lane *lane, struct span bytes)
{
    double arrival =
        read_clock() + game->scene.delay + rng_up_to(&game->network_rng, game->scene.jitter);
    double previous = lane->packets[(lane->end - 1) % MAX_PACKETS].arrival;
    require(lane->end - lane->first < MAX_PACKETS, "too many packets are on their way");
    lane->packets[lane->end % MAX_PACKETS].arrival = arrival > previous ? arrival : previous;
    lane->packets[lane->end++ % MAX_PACKETS].size = bytes.size;
    crier_buffer_append(&lane->bytes, bytes);
}

/* Returns the bytes that have arrived, which the caller consumes. *arrival is the last one's time.
 */
static struct span lane_receive(double *arrival, struct lane *lane)
{
    size_t size = 0;
    while (lane->first < lane->end &&
           lane->packets[lane->first % MAX_PACKETS].arrival <= read_clock()) {
        *arrival = lane->packets[lane->first % MAX_PACKETS].arrival;
        size += lane->packets[lane->first++ % MAX_PACKETS].size;
    }
    return (struct span){lane->bytes.data, size};
}

static void send_from_room(struct game *game)
{
    static struct crier_buffer frame;
    crier_frame_begin(&frame, CRIER_OP_DISPATCH, 0, 2);
    crier_pack_str(&frame, span_of("room"));
    crier_pack_array(&frame, 1);
    crier_pack_uint(&frame, now_us);
    wire_feed(game->room, crier_frame_end(&frame));
}

static void tick(struct game *game)
{
    now_us += TICK_US;
    rig_pass_us(game->broker, TICK_US);
    if (read_clock() >= game->next_message) {
        game->next_message += rng_up_to(&game->room_rng, 2.0 / MESSAGES_PER_SECOND);
        if (!game->scene.is_room_silent)
            send_from_room(game);
    }
    if (game->wire == NULL)
        return;
    double arrival;
    struct span bytes = lane_receive(&arrival, &game->up);
    if (bytes.size > 0)
        crier_buffer_consume(&game->up.bytes, wire_feed(game->wire, bytes));
    if (game->wire->output.size > 0) {
        game->sums.writes++;
        lane_send(game, &game->down, crier_buffer_span(&game->wire->output));
        wire_drain(game->wire, game->wire->output.size);
    }
}

static void pass_until(struct game *game, double time)
{
    while (read_clock() < time)
        tick(game);
}

void game_cut(struct game *game)
{
    if (game->wire == NULL)
        return;
    game->wire->reset = true;
    wire_hang_up(game->wire);
    crier_buffer_free(&game->wire->output);
    crier_buffer_free(&game->up.bytes);
    crier_buffer_free(&game->down.bytes);
    game->up.first = game->up.end;
    game->down.first = game->down.end;
    game->wire = NULL;
}

/* ---- The transport ---- */

static struct game *game_of(struct crier_transport *transport)
{
    return (struct game *)transport;
}

static int open_wire(struct crier_transport *transport, size_t server, struct crier_fault *fault)
{
    (void)server, (void)fault;
    struct game *game = game_of(transport);
    game->wire = scratch_alloc(sizeof(*game->wire));
    wire_open(game->wire, game->broker, WINDOW);
    transport->state = CRIER_TRANSPORT_OPEN;
    return 1;
}

static void close_wire(struct crier_transport *transport)
{
    game_cut(game_of(transport));
    *transport = (struct crier_transport){.ops = transport->ops};
}

static int read_lane(struct crier_transport *transport, void *out, size_t capacity,
                     struct crier_fault *fault)
{
    struct game *game = game_of(transport);
    if (game->wire == NULL)
        return crier_fault_set(fault, CRIER_ECONNECT, "the connection was cut");
    double arrival = transport->arrival;
    struct span bytes = lane_receive(&arrival, &game->down);
    require(bytes.size <= capacity, "more has arrived than one read takes");
    if (transport->wants_arrival && !game->scene.hides_arrivals)
        transport->arrival = arrival;
    crier_buffer_consume(&game->down.bytes, span_copy(out, bytes).size);
    return (int)bytes.size;
}

static size_t write_lane(struct crier_transport *transport, const struct span *spans, size_t count)
{
    (void)count;
    struct game *game = game_of(transport);
    transport->is_blocked = game->scene.refuses_writes || game->wire == NULL;
    if (transport->is_blocked)
        return 0;
    lane_send(game, &game->up, spans[0]);
    return spans[0].size;
}

static bool wait_one_tick(struct crier_transport *transport, double seconds)
{
    (void)seconds;
    tick(game_of(transport));
    return true;
}

/* ---- The game ---- */

static void on_message(crier *client, const crier_message *message, void *owner)
{
    (void)client;
    struct tally *sums = owner;
    uint64_t sent_us = 0;
    crier_arg_uint(&sent_us, message, 0);
    sums->mean_age += (double)(now_us - sent_us) / 1e6;
    sums->messages++;
}

struct game *game_open(struct scene scene)
{
    static const struct crier_transport_ops ops = {.connect = open_wire,
                                                   .disconnect = close_wire,
                                                   .next_endpoint = line_has_no_other_endpoint,
                                                   .read = read_lane,
                                                   .write = write_lane,
                                                   .wait = wait_one_tick,
                                                   .descriptor = line_has_no_descriptor,
                                                   .destroy = close_wire};
    struct game *game = scratch_alloc(sizeof(*game));
    now_us = 1000000;
    game->transport.ops = &ops;
    game->scene = scene;
    game->frame_rng.state = 3 * scene.seed;
    game->room_rng.state = 3 * scene.seed + 1;
    game->network_rng.state = 3 * scene.seed + 2;
    game->next_message = read_clock();
    game->broker = rig_broker(NULL, scene.seed);
    game->room = rig_client(game->broker, "{}");

    crier_options options;
    scene.options.size = sizeof(options);
    struct crier_addresses servers = {.at = {span_of("simulation")}, .count = 1};
    struct crier_environment environment = {&game->transport, read_clock, .seed = scene.seed};
    require(crier_options_complete(&options, &scene.options) == 0 &&
                crier_client_new(&game->client, &servers, &options, &environment) == 0 &&
                crier_subscribe(game->client, "room", on_message, &game->sums, 0) > 0 &&
                crier_sync(game->client, 1) == 0,
            "the game cannot join its room");
    game->next_frame = 2 + rng_up_to(&game->frame_rng, scene.period);
    return game;
}

void game_close(struct game *game)
{
    crier_close(game->client, 0);
    rig_free(game->broker);
}

bool game_is_paced(const struct game *game)
{
    return game->wire != NULL && game->wire->connection->is_paced;
}

void game_hitch(struct game *game, double seconds)
{
    game->next_frame += seconds;
    pass_until(game, read_clock() + seconds);
}

struct tally game_play(struct game *game, int frames)
{
    struct scene *scene = &game->scene;
    struct tally *sums = &game->sums;
    *sums = (struct tally){0};
    for (int frame = 0; frame < frames; frame++) {
        pass_until(game, game->next_frame + rng_up_to(&game->frame_rng, scene->lateness));
        crier_dispatch(game->client, "pose", CRIER_ARGS(frame));
        unsigned long allocations = allocation_count();
        require(crier_poll(game->client, CRIER_FOREVER) >= 0, "a poll failed");
        sums->allocations += allocation_count() - allocations;
        sums->paced_share += game_is_paced(game);
        sums->mean_lead += crier_pacer_lead(&game->client->engine.pacing.pacer);
        scene->period += scene->drift;
        game->next_frame += scene->period + rng_up_to(&game->frame_rng, scene->wander);
    }
    return (struct tally){sums->messages > 0 ? sums->mean_age / (double)sums->messages : 0,
                          sums->mean_lead / frames,
                          sums->writes / frames,
                          sums->paced_share / frames,
                          sums->messages,
                          sums->allocations};
}
