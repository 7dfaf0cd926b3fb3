/*
 * pacing.c - what pacing saves the broker and costs a game, in simulated time.
 *
 * A message that misses its frame is one period older. So the share of messages that pacing makes
 * miss their frame is the age that it adds, over the period. The lead explains lead / period.
 */
#include "tests/sim/game.h"

#define MS 1e-3
#define FRAME (1.0 / 60)

enum {
    SEEDS = 8,
    WARM_UP = 120,
    FRAMES = 600
};

/* This plays a part of the game, and returns the tally of the frames that count. */
typedef struct tally story(struct game *game);

static struct tally play_steadily(struct game *game)
{
    return game_play(game, FRAMES);
}

static struct tally tell(struct scene scene, story *play)
{
    struct game *game = game_open(scene);
    game_play(game, WARM_UP);
    struct tally tally = play(game);
    game_close(game);
    return tally;
}

/* Returns the paced tally, but with only the age that pacing adds to the same game unpaced. */
static struct tally compare(struct scene scene, story *play)
{
    struct tally paced = tell(scene, play);
    scene.options.no_pacing = 1;
    struct tally plain = tell(scene, play);
    ck_assert_double_eq(plain.paced_share, 0);
    ck_assert_int_gt(paced.messages, plain.messages * 98 / 100);
    paced.mean_age -= plain.mean_age;
    return paced;
}

static void assert_one_write_a_frame(struct tally paced)
{
    ck_assert_double_gt(paced.paced_share, 0.95);
    ck_assert_double_lt(paced.writes, 1.1);
}

/* A schedule may be a quarter of the lead off, and the messages' random times add some noise. */
static void assert_explained_by_lead(struct tally paced)
{
    assert_one_write_a_frame(paced);
    ck_assert_double_lt(paced.mean_age, 1.25 * paced.mean_lead + 0.2 * MS);
}

/* The round trip is up to 200 ms, and so at any phase of the frames. */
static struct scene random_scene(int seed)
{
    struct rng rng = {(uint64_t)seed};
    return (struct scene){.seed = rng.state,
                          .period = FRAME,
                          .lateness = 0.1 * MS,
                          .delay = (double)rng_below(&rng, 10000) / 100 * MS};
}

TEST_EACH(a_steady_game_gets_one_write_a_frame_for_under_2_ms_at_any_delay, SEEDS)
{
    static const double rates[] = {60, 30, 144};
    struct scene scene = random_scene(_i);
    scene.period = 1 / rates[_i % 3];
    struct tally paced = compare(scene, play_steadily);
    assert_explained_by_lead(paced);
    ck_assert_double_lt(paced.mean_age, 2 * MS);
}

TEST_EACH(the_lead_grows_with_jitter_and_explains_the_missed_frames, SEEDS)
{
    struct scene scene = random_scene(_i);
    scene.jitter = (1 + _i % 4) * MS;
    struct tally paced = compare(scene, play_steadily);
    assert_explained_by_lead(paced);
    ck_assert_double_gt(paced.mean_lead, 1 * MS + scene.jitter / 2);
    ck_assert_double_lt(paced.mean_lead, 2 * MS + 1.5 * scene.jitter);
}

TEST_EACH(frames_that_drift_wander_or_begin_late_are_followed, SEEDS)
{
    struct scene scene = random_scene(_i);
    scene.drift = _i % 4 == 0 ? 1e-6 : _i % 4 == 1 ? -1e-6 : 0;
    scene.wander = _i % 4 == 2 ? 0.5 * MS : 0;
    scene.lateness = _i % 4 == 3 ? 1.5 * MS : 0;
    struct tally paced = compare(scene, play_steadily);
    assert_one_write_a_frame(paced);
    ck_assert_double_lt(paced.mean_age, 3 * MS); /* The estimate lags a little behind a drift. */
}

static struct tally change_frame_rate(struct game *game)
{
    static const double rates[] = {30, 59, 61, 50, 120, 75};
    game->scene.period = 1 / rates[game->scene.seed % COUNT_OF(rates)];
    game_play(game, 60);
    return play_steadily(game);
}

static struct tally change_route(struct game *game)
{
    game->scene.delay += (double)(1 + game->scene.seed % 8) * MS;
    game_play(game, 60);
    return play_steadily(game);
}

TEST_EACH(a_new_frame_rate_or_route_is_soon_learned, 2 * SEEDS)
{
    struct tally paced = compare(random_scene(_i), _i < SEEDS ? change_frame_rate : change_route);
    assert_explained_by_lead(paced);
    ck_assert_double_lt(paced.mean_age, 2 * MS);
}

static struct tally have_hitch(struct game *game)
{
    game_hitch(game, (double)(3 + 7 * game->scene.seed) * MS);
    game_play(game, 3);
    return game_play(game, 200);
}

TEST_EACH(pacing_goes_on_through_a_hitch_and_follows_the_new_phase, SEEDS)
{
    struct scene scene = random_scene(_i);
    scene.delay /= 20;
    struct tally paced = compare(scene, have_hitch);
    assert_explained_by_lead(paced);
    ck_assert_double_eq(paced.paced_share, 1);
}

TEST(a_paced_poll_allocates_nothing_in_steady_state)
{
    struct game *game = game_open((struct scene){.period = FRAME, .drift = 1e-6});
    game_play(game, FRAMES);
    struct tally tally = game_play(game, FRAMES);
    ck_assert_double_eq(tally.paced_share, 1);
    ck_assert_uint_eq(tally.allocations, 0);
    game_close(game);
}

/* ---- Clients that must not be slowed ---- */

static struct game *open_paced_game(void)
{
    struct game *game = game_open((struct scene){.period = FRAME, .delay = 1 * MS});
    game_play(game, 20);
    ck_assert_double_eq(game_play(game, 20).paced_share, 1);
    return game;
}

TEST_EACH(a_game_is_never_paced_if_that_cannot_help_or_is_not_wanted, 7)
{
    static const struct scene scenes[] = {
        {.period = 5 * MS, .wander = 25 * MS},
        {.period = 2 * MS},
        {.period = 110 * MS},
        {.period = FRAME, .is_room_silent = true},
        {.period = FRAME, .hides_arrivals = true},
        {.period = FRAME, .options.gather = 0.005},
        {.period = FRAME},
    };
    struct game *game = game_open(scenes[_i]);
    if (_i == COUNT_OF(scenes) - 1)
        game->client->engine.session.features &= ~(unsigned)CRIER_FEATURE_PACE;
    ck_assert_double_eq(game_play(game, FRAMES).paced_share, 0);
    game_close(game);
}

static void poll_at_random(struct game *game)
{
    game->scene.wander = 25 * MS;
    game_play(game, 1);
}

static void poll_twice(struct game *game)
{
    game_play(game, 1);
    game_hitch(game, 4 * MS);
    game->next_frame -= 4 * MS;
    crier_poll(game->client, 0);
}

TEST_EACH(pacing_ends_within_a_few_frames_of_a_game_that_turns_irregular, 2)
{
    void (*play_frame)(struct game *) = _i == 0 ? poll_at_random : poll_twice;
    struct game *game = open_paced_game();
    for (int frame = 0; frame < FRAMES; frame++) {
        play_frame(game);
        require(frame < 7 || !game_is_paced(game), "frame %d is paced", frame);
    }
    game_close(game);
}

TEST_EACH(a_wait_or_a_sync_ends_pacing_at_once, 2)
{
    struct game *game = open_paced_game();
    (_i == 0 ? crier_wait : crier_sync)(game->client, 0);
    game_hitch(game, 2 * game->scene.delay);
    ck_assert(!game_is_paced(game));
    game_play(game, 20);
    ck_assert(game_is_paced(game));
    game_close(game);
}

TEST(asking_for_the_descriptor_ends_pacing_for_good)
{
    struct game *game = open_paced_game();
    crier_fd(game->client);
    ck_assert_double_eq(crier_timeout(game->client), 0);
    game_play(game, 1);
    ck_assert_double_eq(game_play(game, FRAMES).paced_share, 0);
    game_close(game);
}

TEST(pacing_sleeps_while_the_room_is_silent)
{
    struct game *game = open_paced_game();
    game->scene.is_room_silent = true;
    game_play(game, 70);
    ck_assert(!game_is_paced(game) && !game->client->engine.pacing.is_awake);
    ck_assert(!game->transport.wants_arrival);
    game->scene.is_room_silent = false;
    game_play(game, 20);
    ck_assert(game_is_paced(game));
    game_close(game);
}

TEST(too_much_jitter_ends_pacing_until_the_network_is_calm)
{
    struct game *game = open_paced_game();
    game->scene.jitter = 30 * MS;
    game_play(game, WARM_UP);
    ck_assert_double_lt(game_play(game, 4 * FRAMES).paced_share, 0.2);
    game->scene.jitter = 0;
    game_play(game, FRAMES + WARM_UP);
    ck_assert_double_eq(game_play(game, WARM_UP).paced_share, 1);
    game_close(game);
}

/* ---- Stale timing ---- */

TEST(no_schedule_is_queued_behind_a_backlog_and_the_old_one_is_withdrawn)
{
    struct game *game = open_paced_game();
    game->scene.refuses_writes = true;
    game_hitch(game, 5 * MS);
    game_play(game, 100);
    game->scene.refuses_writes = false;
    game_play(game, 1);
    ck_assert_double_eq(game_play(game, 10).paced_share, 0);
    game_play(game, 10);
    ck_assert(game_is_paced(game));
    game_close(game);
}

TEST(a_pace_that_a_resume_sends_again_paces_nothing_and_the_new_connection_is_paced_afresh)
{
    struct game *game = game_open((struct scene){.period = FRAME, .delay = 1 * MS});
    const struct crier_engine *engine = &game->client->engine;
    for (int frame = 0; engine->pacing.last_pace_end == 0; frame++) {
        require(frame < WARM_UP, "no PACE was sent");
        game_play(game, 1);
    }
    game_cut(game);
    ck_assert_double_eq(game_play(game, 12).paced_share, 0);
    ck_assert(crier_is_connected(game->client) && engine->session.number == 1);
    game_play(game, 12);
    ck_assert(game_is_paced(game));
    game_close(game);
}
