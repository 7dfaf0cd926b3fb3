/*
 * simulation.c - the storm: cuts at any byte, stalls, expiry, disk failures and restarts.
 *
 * SEED=N runs that seed alone; SEEDS=N runs so many in each of the test's parts.
 */
#include "tests/sim/world.h"

#include <stdlib.h>

enum {
    PARTS = 4,
    SEEDS_A_PART = 300,
    STEPS = 1200,
    CALM_ROUNDS = 80,
    CALM_ROUND_MS = 100
};

static void start_broker(struct world *world)
{
    world->broker = rig_broker(&world->limits, rng_next(&world->rng));
    ledger_attach(world);
    slow_disk_attach(&world->disk, world->broker);
    for (size_t i = 0; i < world->prize_count; i++) {
        if (!world->prizes[i].on_disk)
            continue;
        struct entry *entry = entry_new(span_of(textf("p/%zu", i)), span_of("\x90"), NEVER);
        cache_put(&world->broker->cache, entry);
        entry_release(entry);
    }
}

static void commit_batch(struct world *world)
{
    const struct change *change;
    TAILQ_FOREACH (change, world->disk.batch, in_order) {
        if (change->entry == NULL)
            continue;
        size_t prize = strtoul(textf("%.*s", SPAN_ARG(entry_topic(change->entry))) + 2, NULL, 10);
        world->prizes[prize].on_disk = change->kind == CHANGE_STORE;
    }
}

static void turn_disk(struct world *world, bool fails)
{
    if (world->disk.batch == NULL)
        return;
    if (!fails)
        commit_batch(world);
    world->coverage->disk_failures += fails;
    slow_disk_finish(&world->disk, world->broker, fails ? "it is full" : NULL);
}

/* As kill -9: what is on the wires may still arrive, and the batch under way may have landed. */
static void stop_broker(struct world *world)
{
    if (world->disk.batch != NULL && rng_one_in(&world->rng, 2))
        commit_batch(world);
    for (size_t i = 0; i < world->life_count; i++)
        world->lives[i].may_lack_will = true;
    world->coverage->holds += (unsigned)world->broker->total.holds;
    broker_free(world->broker);
}

static void carry_to_broker(struct path *path, size_t most)
{
    struct span bytes = crier_buffer_span(&path->to_broker);
    if (bytes.size > most)
        bytes.size = most;
    crier_buffer_consume(&path->to_broker, wire_feed(&path->wire, bytes));
}

/* What was on a cut path may still reach the broker, even after its player is back on another. */
static void haunt(struct path *path)
{
    if (!path->cut)
        return;
    carry_to_broker(path, SIZE_MAX);
    wire_drain(&path->wire, path->wire.output.size);
    if (path->to_broker.size == 0)
        wire_hang_up(&path->wire);
}

static void move_bytes(struct world *world, struct player *player, size_t most)
{
    if (player->path == NULL)
        player_connect(world, player);
    player_write(player, most);
    carry_to_broker(player->path, most);
    if (player->stalled_for > 0)
        player->stalled_for--;
    else
        player_read(world, player, most);
}

/* The broker learns of the cut at once, and the session may expire before the player is back. */
static void stay_away(struct world *world, struct player *player)
{
    struct path *path = player->path;
    player_cut(world, player);
    if (path != NULL)
        haunt(path);
    rig_pass(world->broker, rng_below(&world->rng, MAX_LINGER_MS));
}

static void make_trouble(struct world *world, struct player *player)
{
    struct rng *rng = &world->rng;
    size_t choice = rng_below(rng, 100);
    if (choice < 55) {
        player_cut(world, player);
    } else if (choice < 80) {
        player->stalled_for = (unsigned)rng_below(rng, 60);
    } else if (choice < 93) {
        stay_away(world, player);
    } else if (choice < 98) {
        player_say_bye(world, player);
    } else {
        stop_broker(world);
        start_broker(world);
        world->coverage->restarts++;
    }
}

static void step(struct world *world)
{
    struct rng *rng = &world->rng;
    struct player *player = &world->players[rng_below(rng, PLAYERS)];
    size_t choice = rng_below(rng, 100);
    if (choice < 55)
        move_bytes(world, player, rng_between(rng, 1, rng_one_in(rng, 3) ? 20 : 4000));
    else if (choice < 63)
        player_dispatch(world, player);
    else if (choice < 66)
        player_store(world, player);
    else if (choice < 72)
        player_pull(world, player);
    else if (choice < 76)
        player_acknowledge(world, player);
    else if (choice < 82)
        turn_disk(world, rng_one_in(rng, 8));
    else if (choice < 87 && world->path_count > 0)
        haunt(world->paths[world->path_count - 1 -
                           rng_below(rng, world->path_count < 8 ? world->path_count : 8)]);
    else if (choice < 96)
        rig_pass(world->broker, rng_below(rng, 40));
    else
        make_trouble(world, player);
    if (rng_one_in(rng, 2))
        broker_settle(world->broker);
}

/* Long enough for every abandoned session to expire, with the players alive and reading. */
static void calm_down(struct world *world)
{
    for (int round = 0; round < CALM_ROUNDS; round++) {
        for (size_t i = 0; i < world->path_count; i++)
            haunt(world->paths[i]);
        for (struct player *player = world->players; player < world->players + PLAYERS; player++) {
            player->stalled_for = 0;
            player_acknowledge(world, player);
            move_bytes(world, player, SIZE_MAX);
            if (player->path != NULL)
                player->path->wire.window = 1 << 20;
        }
        turn_disk(world, false);
        rig_pass(world->broker, CALM_ROUND_MS);
    }
}

static void free_world(struct world *world)
{
    stop_broker(world);
    for (size_t i = 0; i < world->path_count; i++) {
        crier_buffer_free(&world->paths[i]->wire.output);
        crier_buffer_free(&world->paths[i]->to_broker);
        free(world->paths[i]);
    }
    for (size_t i = 0; i < PLAYERS; i++) {
        crier_stream_reset(&world->players[i].stream, &world->pool);
        crier_buffer_free(&world->players[i].input);
    }
    crier_pool_trim(&world->pool);
}

static void run_seed(uint64_t seed, struct coverage *coverage)
{
    static struct world world;
    world = (struct world){.seed = seed,
                           .rng = {seed},
                           .limits = limits_default(),
                           .coverage = coverage,
                           .life_count = 1};
    world.limits.max_frame = 1300;
    world.limits.max_backlog = rng_between(&world.rng, 2400, 16000);
    start_broker(&world);
    for (int i = 0; i < STEPS; i++)
        step(&world);
    calm_down(&world);
    ledger_close(&world);
    free_world(&world);
}

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    return text != NULL ? strtoull(text, NULL, 10) : otherwise;
}

TEST_EACH(nothing_is_lost_in_silence_in_a_storm, PARTS)
{
    struct coverage met = {0};
    if (getenv("SEED") != NULL) {
        run_seed(setting("SEED", 0), &met);
        return;
    }
    uint64_t seeds = setting("SEEDS", SEEDS_A_PART);
    for (uint64_t i = 0; i < seeds; i++)
        run_seed(i * PARTS + (uint64_t)_i, &met);

    const unsigned counts[] = {met.resumed,  met.expired,       met.gaps, met.wills, met.prizes_won,
                               met.restarts, met.disk_failures, met.byes, met.holds};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        ck_assert_msg(counts[i] >= seeds / 2, "trouble %zu was met only %u times", i, counts[i]);
}
