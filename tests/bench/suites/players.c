/*
 * players.c - how many players one core carries while 99% of their messages are fresh.
 *
 * Every broker gets the same search: the players double until a game fails, and then the gap is
 * halved. Each game has a fresh server.
 */
#include "tests/bench/generator/game.h"
#include "tests/bench/harness/throttle.h"
#include "tests/bench/suites/measure.h"

#include <sys/param.h>

#define PACED "crier"
#define UNPACED "crier, unpaced"

#define MAX_LATENESS MILLISECOND

enum {
    ROOM_SIZE = 10,
    FIRST_PLAYERS = 100,
    MAX_PLAYERS = 6400,
    PRECISION = 16, /* The search ends when the gap is this fraction of the result. */
};

static double quantile_of_age(const struct game *game, double share)
{
    return histogram_quantile(&game->ages, share);
}

/* The time that the network may take is no broker's fault. */
static double age_limit(struct network network)
{
    return (double)(MAX_AGE_MS * MILLISECOND + 2 * (network.delay + network.jitter));
}

static bool is_fresh(const struct game *game, double share)
{
    return quantile_of_age(game, share) < age_limit(game->network);
}

static struct game *play_once(const struct entrant *entrant, struct network network,
                              unsigned players)
{
    struct server *server = start_server((struct server){.entrant = entrant});
    struct shape shape = {
        .topology = TOPOLOGY_MEMBERS, .rooms = players / ROOM_SIZE, .senders = ROOM_SIZE};
    struct game *game = allocate(1, sizeof(*game));
    game->traffic = start_traffic(shape, server, 1);
    game->network = network;
    game_play(game, server, 2 * settings.duration);
    if (is_fresh(game, 0.99))
        traffic_drain(game->traffic); /* This fails the run if a message was lost. */
    server_kill(server);
    crowd_hang_up(game->traffic->crowd);
    return game;
}

/* One stall of the machine can spoil a game, so a game that was not overloaded is played again. */
static struct game *play(const struct entrant *entrant, struct network network, unsigned players)
{
    struct game *game = play_once(entrant, network, players);
    if (!is_fresh(game, 0.99) && is_fresh(game, 0.75))
        game = play_once(entrant, network, players);
    report_point(players, quantile_of_age(game, 0.99));
    return game;
}

static void report_game(const struct game *game)
{
    report("broker", UNIT_SHARE, game->broker_share);
    report("generator", UNIT_SHARE, game->generator_share);
    report("its lateness", UNIT_NANOSECONDS, histogram_quantile(&game->lateness, 0.99));
}

static void report_mean_age(const char *name, const struct game *game)
{
    report(name, UNIT_NANOSECONDS, game->total_age / (double)game->ages.count);
}

/* The shares and the lateness are those of the smallest game that failed, which shows the limit. */
static void find_capacity(const struct entrant *entrant, struct network network)
{
    unsigned carried = 0, too_many = 0;
    const struct game *first = NULL, *failed = NULL;
    for (unsigned players = FIRST_PLAYERS; players > carried;) {
        const struct game *game = play(entrant, network, players);
        first = first != NULL ? first : game;
        if (is_fresh(game, 0.99)) {
            carried = players;
        } else {
            too_many = players;
            failed = game;
        }
        if (too_many == 0)
            players = MIN(2 * players, MAX_PLAYERS);
        else if (too_many - carried > carried / PRECISION)
            players = (carried + too_many) / 2 / ROOM_SIZE * ROOM_SIZE;
        else
            break;
    }
    if (failed == NULL)
        fail("even %d players were carried", MAX_PLAYERS);
    report(CAPACITY, UNIT_PLAYERS, carried);
    report_mean_age("mean age at 100", first);
    report_game(failed);
    if (histogram_quantile(&failed->lateness, 0.99) > MAX_LATENESS &&
        failed->generator_share > failed->broker_share)
        report_generator_bound();
}

static void run_players(const struct entrant *entrant, struct network network)
{
    if (settings.players == 0) {
        find_capacity(entrant, network);
        return;
    }
    const struct game *game = play_once(entrant, network, MAX(settings.players, ROOM_SIZE));
    report_mean_age("mean age", game);
    report(P99, UNIT_NANOSECONDS, quantile_of_age(game, 0.99));
    report_game(game);
}

static void run_nearby(const struct workload *workload, const struct entrant *entrant)
{
    (void)workload;
    run_players(entrant, (struct network){0});
}

/* The generator makes as many system calls as a paced broker, so only this leaves it idle time. */
static void run_on_half_a_core(const struct workload *workload, const struct entrant *entrant)
{
    throttle_start();
    run_nearby(workload, entrant);
}

static void run_far_away(const struct workload *workload, const struct entrant *entrant)
{
    (void)workload;
    run_players(entrant, (struct network){.delay = 10 * MILLISECOND, .jitter = 2 * MILLISECOND});
}

#define EVERYONE(...)                                                            \
    {                                                                            \
        {.name = PACED, .broker = &broker_crier, .is_paced = true, __VA_ARGS__}, \
            {.name = UNPACED, .broker = &broker_crier, __VA_ARGS__},             \
            {.name = "Redis", .broker = &broker_redis, __VA_ARGS__},             \
            {.name = "Valkey", .broker = &broker_valkey, __VA_ARGS__},           \
            {.name = "NATS", .broker = &broker_nats, __VA_ARGS__},               \
            {.name = "Mosquitto", .broker = &broker_mosquitto, __VA_ARGS__},     \
        {                                                                        \
            0                                                                    \
        }                                                                        \
    }

static const struct entrant over_tcp[] = EVERYONE(.uses_tls = false);
static const struct entrant over_tls[] = EVERYONE(.uses_tls = true);

static const struct entrant over_websocket[] = {
    {.name = PACED, .broker = &broker_crier, .uses_websocket = true, .is_paced = true},
    {.name = UNPACED, .broker = &broker_crier, .uses_websocket = true},
    {.name = "NATS", .broker = &broker_nats, .uses_websocket = true},
    {0},
};

static const struct workload workloads[] = {
    {
        .name = "players-tcp",
        .title = "Players at 60 Hz, in rooms of 10",
        .run = run_nearby,
        .entrants = over_tcp,
        .targets = {{PACED, CAPACITY, RULE_LEADS_BY, 2.5, NULL}},
        .charted = CAPACITY,
    },
    {
        .name = "players-half",
        .title = "The same, on half a core",
        .run = run_on_half_a_core,
        .entrants = over_tcp,
        .targets = {{PACED, CAPACITY, RULE_LEADS_BY, 2.5, NULL}},
    },
    {
        .name = "players-far",
        .title = "The same, 10 to 12 ms away",
        .run = run_far_away,
        .entrants = over_tcp,
        .targets = {{PACED, CAPACITY, RULE_LEADS_BY, 2.5, NULL}},
    },
    {
        .name = "players-tls",
        .title = "The same, over TLS",
        .run = run_nearby,
        .entrants = over_tls,
        .targets = {{PACED, CAPACITY, RULE_LEADS_BY, 2.5, NULL}},
    },
    {
        .name = "players-ws",
        .title = "The same, over WebSocket",
        .run = run_nearby,
        .entrants = over_websocket,
        .targets = {{PACED, CAPACITY, RULE_LEADS_BY, 2.5, NULL}},
    },
    {0},
};

const struct suite suite_players = {"players", workloads};
