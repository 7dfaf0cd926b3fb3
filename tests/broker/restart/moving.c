/*
 * moving.c - players on libcrier move from a broker that drains to one that shares its back plane.
 */
#include "tests/broker/backplane/rig.h"
#include "tests/broker/restart/game.h"

struct calls {
    int made, answered;
};

static void answer_call(crier *client, crier_call_id call, const crier_message *message,
                        void *owner)
{
    (void)message, (void)owner;
    int result = crier_answer(client, call, CRIER_NO_ARGS);
    require(result == 0, "an answer failed: %s", crier_strerror(result));
}

static void on_answer(crier *client, int result, const crier_message *message, void *owner)
{
    (void)message;
    require(result == 0, "a call failed: %s", crier_failure_text(client));
    ((struct calls *)owner)->answered++;
}

static void call_unless_waiting(struct calls *calls, crier *client)
{
    if (calls->answered == calls->made) {
        crier_call(client, "api", CRIER_NO_ARGS, WAIT_LIMIT, 0, on_answer, calls);
        calls->made++;
    }
}

static bool have_moved(const struct game *game, size_t first)
{
    for (size_t i = first; i < game->player_count; i++) {
        if (game->players[i].sessions < 2)
            return false;
    }
    return true;
}

/*
 * The first player is on the west broker from the start, and must hear every move. The only worker
 * moves, and is called all the while by that player and by one that moves too.
 */
TEST(players_move_with_nothing_lost_or_in_doubt_and_no_will_or_departure)
{
    struct redis *redis = REDIS(NULL);
    struct crierd *east = JOIN(redis->url, "--drain-on-stop"), *west = JOIN(redis->url, NULL);
    struct game *game = game_new(ROOM_SIZE);
    struct player *witness = game_add_player(game, west->address);
    while (game->player_count < ROOM_SIZE)
        game_add_player(game, textf("%s,%s", east->address, west->address));
    crier *worker = game->players[1].client, *caller = game->players[ROOM_SIZE - 1].client;
    crier_serve(worker, "api", answer_call, NULL, 0);
    game_gather(game);
    ck_assert_int_eq(crier_sync(worker, WAIT_LIMIT), 0);
    struct peer *counter = peer_open(west->address, "{}");
    subscribe(counter, "room/0/move/+");

    struct calls from_west = {0}, from_east = {0};
    process_signal(east->process, SIGTERM);
    game_play_until(game, (call_unless_waiting(&from_west, witness->client),
                           call_unless_waiting(&from_east, caller),
                           have_moved(game, 1) && !process_is_running(east->process)));
    ck_assert_int_eq(east->process->status, 0);
    assert_contains(process_errors(east->process), "clients sent away: 9, sessions left: 0");
    game_play_until(game,
                    from_west.answered == from_west.made && from_east.answered == from_east.made);
    game_finish(game);

    /* The game has checked the order, so this count shows that no move was lost on its way in. */
    for (int64_t i = 0; i < game->moves_of_each * ROOM_SIZE; i++)
        require(json_matches(peer_receive(counter), "[4, 0, '...', '...']"), "a move is missing");
    ck_assert(game->wills == 0 && game->departures == 0 && witness->sessions == 1);
    ck_assert_int_eq(game->gaps, ROOM_SIZE - 1);
    ck_assert(from_west.answered > 1 && from_east.answered > 1);
    for (size_t i = 0; i < ROOM_SIZE; i++)
        ck_assert_uint_eq(crier_watch_count(game->players[i].client, game->players[i].lobby),
                          ROOM_SIZE);
    game_close(game);
    peer_close(counter);
    crierd_stop(west);
}

TEST(entry_of_a_client_that_never_arrives_goes_after_the_handover_with_no_will)
{
    struct rig rig = RIG(NULL);
    subscribe(rig.bob, "gone");
    peer_ask(rig.bob, "[15, 7, 'who']", "[64, 7, null]");
    peer_ask(rig.ann, "[17, 1, ['gone', []]]", "[64, 1, null]");
    peer_ask(rig.ann, "[5, 1, 'who', [], {'owned': true}]", "[64, 1, 0]");
    peer_expect(rig.bob, "[15, 7, 'who', [], {}]");

    process_signal(rig.east->process, SIGUSR1);
    peer_expect(rig.ann, "[65, 0, 'shutting_down', '...']");
    peer_expect(rig.bob, "[15, 7, 'who', null]");
    expect_nothing_from(rig.bob, rig.bob);
    rig_stop(&rig);
}

TEST(client_is_not_told_an_offset_that_the_back_plane_has_not_confirmed)
{
    struct rig rig = RIG(NULL);
    struct peer *eve = peer_open(rig.east->address, "{'linger_ms': 9000}");
    process_signal(rig.redis->process, SIGSTOP);
    peer_ask(eve, "[4, 1, 'move', []]", "[64, 1, 0]");
    process_signal(rig.east->process, SIGUSR1);
    peer_expect(eve, "[65, 0, 'shutting_down', '...']");
    process_signal(rig.redis->process, SIGCONT);
    peer_close(eve);
    rig_stop(&rig);
}
