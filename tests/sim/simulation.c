/*
 * simulation.c - cuts at any byte, stalls, expiry, disk failures and restarts, in random order.
 *
 * SEED=N runs that seed alone. SEEDS=N runs that many in each of the test's parts.
 */
#include "tests/sim/host.h"
#include "tests/sim/ledger.h"
#include "tests/sim/member.h"

#include <stdlib.h>

enum {
    PARTS = 4,
    SEEDS_PER_PART = 300,
    STEPS = 1200,
    CALM_ROUNDS = 80,
    CALM_ROUND_MS = 100
};

/* This is what the players of one test do, and how the end of a seed is checked. */
struct program {
    void (*open)(struct player *player, struct world *world);
    void (*close)(struct player *player);
    void (*act)(struct player *player);
    void (*finish)(struct world *world);
};

static const struct program *program;
static struct player players[PLAYERS];

static void move_bytes(struct player *player, size_t most)
{
    player_poll(player, most);
    line_carry_to_broker(&player->line, most);
}

/* The broker learns of the cut at once, and the session may expire before the player is back. */
static void stay_away(struct world *world, struct player *player)
{
    struct path *path = player->line.path;
    line_cut(&player->line);
    if (path != NULL)
        path_deliver_late(world, path);
    host_pass_time(world, rng_below(&world->rng, MAX_LINGER_MS));
}

static void make_trouble(struct world *world, struct player *player)
{
    struct rng *rng = &world->rng;
    size_t choice = rng_below(rng, 108);
    if (choice < 15 && player->has_short_timeout) {
        player->line.is_silent = true;
    } else if (choice < 55) {
        line_cut(&player->line);
    } else if (choice < 80) {
        player->stalled_for = (unsigned)rng_below(rng, 60);
    } else if (choice < 93) {
        stay_away(world, player);
    } else if (choice < 98) {
        program->close(player);
        program->open(player, world);
    } else if (choice < 100) {
        host_kill(world);
        host_start(world);
        world->coverage->restarts++;
    } else if (choice < 102) {
        host_stop(world);
        host_start(world);
    } else {
        host_restart_keeping_sessions(world);
    }
}

static struct path *pick_recent_path(struct world *world)
{
    size_t age = rng_below(&world->rng, world->path_count < 8 ? world->path_count : 8);
    return world->paths[world->path_count - 1 - age];
}

static void take_step(struct world *world)
{
    struct rng *rng = &world->rng;
    struct player *player = &players[rng_below(rng, PLAYERS)];
    size_t choice = rng_below(rng, 100);
    if (choice < 55)
        move_bytes(player, rng_between(rng, 1, rng_one_in(rng, 3) ? 20 : 4000));
    else if (choice < 76)
        program->act(player);
    else if (choice < 82)
        host_finish_write(world, rng_one_in(rng, 8));
    else if (choice < 87 && world->path_count > 0)
        path_deliver_late(world, pick_recent_path(world));
    else if (choice < 96)
        host_pass_time(world, rng_below(rng, 40));
    else
        make_trouble(world, player);
    if (rng_one_in(rng, 2))
        host_run(world);
}

/* This lasts until every abandoned session has expired, with the players alive and reading. */
static void calm_down(struct world *world)
{
    for (int round = 0; round < CALM_ROUNDS; round++) {
        for (size_t i = 0; i < world->path_count; i++)
            path_deliver_late(world, world->paths[i]);
        for (struct player *player = players; player < players + PLAYERS; player++) {
            player->stalled_for = 0;
            move_bytes(player, SIZE_MAX);
            if (player->line.path != NULL)
                player->line.path->wire.window = 1 << 20;
        }
        host_finish_write(world, false);
        host_pass_time(world, CALM_ROUND_MS);
    }
}

static void run_seed(uint64_t seed, struct coverage *coverage)
{
    static struct world world;
    world = (struct world){.seed = seed, .rng = {seed}, .coverage = coverage, .attempt_count = 1};
    world.max_backlog = rng_between(&world.rng, 2400, 16000);
    host_start(&world);
    for (size_t i = 0; i < PLAYERS; i++)
        program->open(&players[i], &world);

    for (int i = 0; i < STEPS; i++)
        take_step(&world);
    program->finish(&world);

    for (size_t i = 0; i < PLAYERS; i++)
        crier_close(players[i].client, 0);
    host_kill(&world);
    paths_free(&world);
}

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    return text != NULL ? strtoull(text, NULL, 10) : otherwise;
}

/* Returns the number of seeds that count for coverage, which is 0 for a single one. */
static uint64_t run_seeds(struct coverage *met, const struct program *its_program, int part)
{
    program = its_program;
    if (getenv("SEED") != NULL) {
        run_seed(setting("SEED", 0), met);
        return 0;
    }
    uint64_t seeds = setting("SEEDS", SEEDS_PER_PART);
    for (uint64_t i = 0; i < seeds; i++)
        run_seed(i * PARTS + (uint64_t)part, met);
    return seeds;
}

static void finish_players(struct world *world)
{
    calm_down(world);
    for (size_t i = 0; i < PLAYERS; i++)
        player_check_finished(&players[i]);
    ledger_check_totals(world);
    for (size_t i = 0; i < world->prize_count; i++)
        ledger_check_prize(world, &world->prizes[i], host_has_prize(world, i));
}

TEST_EACH(nothing_is_lost_in_silence_in_a_storm, PARTS)
{
    struct coverage met = {0};
    uint64_t seeds = run_seeds(
        &met, &(struct program){player_open, player_close, player_act, finish_players}, _i);
    const unsigned counts[] = {met.resumed,    met.expired,  met.gaps,          met.wills,
                               met.prizes_won, met.restarts, met.disk_failures, met.byes,
                               met.holds,      met.in_doubt, met.timeouts,      met.stops,
                               met.restored};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        ck_assert_msg(counts[i] >= seeds / 2, "trouble %zu was met only %u times", i, counts[i]);
}

static void finish_members(struct world *world)
{
    /* A broker reads nothing during a snapshot, so only a failed write shows it a cut then. */
    for (size_t i = 0; i < world->path_count; i++)
        world->paths[i]->wire.reset = world->paths[i]->is_cut;
    for (size_t i = 0; i < PLAYERS; i++)
        member_stop_delaying(&players[i]);
    calm_down(world);
    for (size_t i = 0; i < PLAYERS; i++)
        member_make_last_requests(&players[i]);
    calm_down(world);
    for (size_t i = 0; i < PLAYERS; i++)
        member_check_finished(&players[i]);
    members_check_totals();
}

TEST_EACH(updates_calls_mirrors_and_the_lobby_come_out_right_after_a_storm, PARTS)
{
    struct coverage met = {0};
    uint64_t seeds = run_seeds(
        &met, &(struct program){member_open, member_close, member_act, finish_members}, _i);
    const unsigned counts[] = {met.updates_done,     met.updates_redone, met.updates_in_doubt,
                               met.calls_answered,   met.calls_failed,   met.calls_retried,
                               met.calls_timed_out,  met.calls_in_doubt, met.workers_lost,
                               met.workers_missing,  met.late_answers,   met.watch_gaps,
                               met.mirrors_repaired, met.lobby_returns,  met.lobby_departures,
                               met.restarts,         met.disk_failures,  met.restored};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        ck_assert_msg(counts[i] >= seeds / 4, "trouble %zu was met only %u times", i, counts[i]);
}
