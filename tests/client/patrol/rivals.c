/*
 * rivals.c - who else is in the room, and where they are drawn.
 */
#include "tests/client/patrol/rig.h"

static struct rivals *const rivals = &game.room.rivals;

static struct peer *join_as(const struct crierd *broker, const char *sender, const char *player)
{
    struct peer *peer = peer_open(broker->address, "{'name': '%s'}", sender);
    peer_ask(peer, textf("[5, 1, 'patrol/lobby/%s/here', [], {'owned': true}]", player),
             "[64, 1, 0]");
    return peer;
}

static void send_posture(struct peer *peer, const char *args)
{
    peer_ask(peer, textf("[4, 1, 'patrol/lobby/bob/posture', %s]", args), "[64, 1, 1]");
    sync_with_broker();
}

TEST(the_log_tells_who_was_here_and_who_comes_and_goes)
{
    struct crierd *broker = CRIERD(NULL);
    struct peer *bob = join_as(broker, "bob", "bob");
    open_online(broker);
    assert_contains(read_log(), "bob joined\n");
    join_as(broker, "studio", "cat");
    peer_close(bob);
    eventually((step(1), strstr(read_log(), "bob left\n") != NULL));
    assert_contains(read_log(), "cat joined, signed in as studio\n");
    assert_lacks(read_log(), "ann joined");
    ck_assert_int_eq(rivals->count, 1);
    game_close(&game);
    crierd_stop(broker);
}

TEST(only_a_valid_posture_from_the_player_moves_the_figure)
{
    static const char *const invalid[] = {
        "[]",
        "[1, 3, 0, 4, 0, 1, 0, 0, 5]",
        "[1, 1e30, 0, 4, 0, 1, 0, 0, 0]",
        "[1, {'$raw': 'ca7fc00000'}, 0, 4, 0, 1, 0, 0, 0]",
        "[1, 'x', 0, 4, 0, 1, 0, 0, 0]",
    };
    const char *valid = "[1, 3, 0, 4, 0, 1, 0, 0, 0]";
    struct crierd *broker = CRIERD(NULL);
    struct peer *bob = join_as(broker, "bob", "bob");
    open_online(broker);
    struct posture posture;
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        send_posture(bob, invalid[i]);
    send_posture(peer_open(broker->address, "{'name': 'eve'}"), valid);
    ck_assert(!rival_posture(&posture, &rivals->all[0], wall_clock));

    send_posture(bob, valid);
    ck_assert(rival_posture(&posture, &rivals->all[0], wall_clock));
    ck_assert(posture.position.x == 3 && posture.position.z == 4);
    ck_assert(!rival_posture(&posture, &rivals->all[0], wall_clock + 1.1));
    game_close(&game);
    crierd_stop(broker);
}

TEST(a_game_sends_fifteen_postures_a_second_but_none_to_an_empty_room)
{
    struct crierd *broker = CRIERD(NULL);
    struct peer *bob = peer_open(broker->address, "{}");
    peer_ask(bob, "[2, 1, 'patrol/+/+/posture']", "[64, 1, 0]");
    open_online(broker);
    start_battle();
    step(60);
    sync_with_broker();
    peer_expect_nothing(bob);

    rivals_add(rivals, "bob", "bob");
    step(58);
    rivals_remove(rivals, "bob");
    sync_with_broker();
    for (int i = 0; i < 15; i++)
        peer_expect(bob, "[4, 0, 'patrol/lobby/ann/posture', ['...', 13.0, 0.0, -13.0, "
                         "0.0, 0.0, '...', '...', 0]]");
    peer_expect_nothing(bob);
    game_close(&game);
    crierd_stop(broker);
}

TEST(a_spectator_is_told_where_the_guards_are)
{
    struct crierd *broker = CRIERD(NULL);
    struct peer *spectator = peer_open(broker->address, "{}");
    peer_ask(spectator, "[2, 1, 'patrol/+/+/guards']", "[64, 1, 0]");
    open_online(broker);
    start_battle();
    rivals_add(rivals, "bob", "bob");
    step(1);
    sync_with_broker();

    const double step_size = 0.1; /* The guards may have walked on since. */
    json_object *frame = peer_expect(spectator, "[4, 0, 'patrol/lobby/ann/guards', '...']");
    json_object *guards = json_object_array_get_idx(frame, 3);
    ck_assert_uint_eq(json_object_array_length(guards), GUARD_COUNT);
    for (size_t i = 0; i < GUARD_COUNT; i++) {
        json_object *guard = json_object_array_get_idx(guards, i);
        vec3s position = game.battle.guards[i].character.position;
        assert_json(guard, "['...', '...', false]");
        assert_about(json_object_get_double(json_object_array_get_idx(guard, 0)), position.x,
                     step_size);
        assert_about(json_object_get_double(json_object_array_get_idx(guard, 1)), position.z,
                     step_size);
    }
    game_close(&game);
    crierd_stop(broker);
}

/* Bob runs along x at 4 m/s, and each of his postures is up to 50 ms late. */
TEST(a_rival_moves_smoothly_although_postures_arrive_unevenly)
{
    struct event_log log = {0};
    rivals->log = &log;
    rivals_add(rivals, "bob", "bob");
    struct prng prng = prng_seed(1, 0);
    double sent = 0, arrives = 0;
    float before = 0;
    for (int frame = 0; frame < 300; frame++) {
        double now = frame * FRAME;
        if (now >= arrives) {
            struct timed_posture timed = {sent,
                                          {.position.x = (float)(4 * sent), .facing = GLMS_XUP}};
            rivals_move(rivals, "bob", "bob", &timed, 1000 + now);
            sent += POSTURE_INTERVAL;
            arrives = sent + prng_between(&prng, 0, 0.05F);
        }
        struct posture posture;
        ck_assert(rival_posture(&posture, &rivals->all[0], 1000 + now));
        if (now > 0.5) {
            assert_about(posture.position.x - before, 4 * FRAME, 0.025);
            assert_about(posture.position.x, 4 * (now - RIVAL_DELAY), 0.25);
        }
        before = posture.position.x;
    }
}

TEST(a_crowded_room_is_reported_once)
{
    open_game((struct settings){0});
    for (int i = 0; i < MAX_RIVALS + 5; i++)
        rivals_add(rivals, textf("p%d", i), "studio");
    ck_assert_int_eq(rivals->count, MAX_RIVALS);
    ck_assert_int_eq(count_of(read_log(), "crowded"), 1);
    game_close(&game);
}
