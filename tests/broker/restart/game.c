/*
 * game.c - players on libcrier, in rooms, who check every move that they hear.
 */
#include "tests/broker/restart/game.h"

#define FRAME_SECONDS (1.0 / 60)

static void on_status(crier *client, const crier_status *status, void *owner)
{
    (void)client;
    struct player *player = owner;
    require(status->kind != CRIER_ERROR && status->kind != CRIER_IN_DOUBT, "%s", status->text);
    player->sessions += status->kind == CRIER_CONNECTED;
    player->resumes += status->kind == CRIER_RESUMED;
    player->game->gaps += status->kind == CRIER_GAP;
}

static void on_move(crier *client, const crier_message *message, void *owner)
{
    (void)client;
    struct player *player = owner;
    int64_t seat = 0, move = -1;
    crier_arg_int(&seat, message, 0);
    crier_arg_int(&move, message, 1);
    require(move >= player->next_moves[seat], "%s: a move is repeated or out of order",
            crier_message_topic(message));
    player->game->missed += move - player->next_moves[seat];
    player->game->heard++;
    player->next_moves[seat] = move + 1;

    double now = seconds_now();
    if (player->heard_at > 0 && now - player->heard_at > player->longest_silence)
        player->longest_silence = now - player->heard_at;
    player->heard_at = now;
}

static void on_will(crier *client, const crier_message *message, void *owner)
{
    (void)client, (void)message;
    ((struct game *)owner)->wills++;
}

static void on_lobby(crier *client, crier_watch_event event, const crier_message *entry,
                     void *owner)
{
    (void)client, (void)entry;
    require(event != CRIER_WATCH_FAILED, "a watch has failed");
    ((struct game *)owner)->departures += event == CRIER_ENTRY_REMOVED;
}

struct game *game_new(size_t capacity)
{
    struct game *game = scratch_alloc(sizeof(*game));
    game->players = scratch_alloc(capacity * sizeof(*game->players));
    return game;
}

struct player *game_add_player(struct game *game, const char *servers)
{
    size_t number = game->player_count++;
    struct player *player = &game->players[number];
    const char *name = textf("p%zu", number), *room = textf("room/%zu", number / ROOM_SIZE);
    *player = (struct player){.game = game, .move_topic = textf("%s/move/%s", room, name)};
    crier_options options = {.size = sizeof(options),
                             .name = name,
                             .key = name,
                             .on_status = on_status,
                             .status_owner = player,
                             .linger = 2 * WAIT_LIMIT,
                             .timeout = WAIT_LIMIT};
    require(crier_open(&player->client, servers, &options) == 0, "a player cannot be opened");
    crier *client = player->client;
    crier_set_will(client, textf("%s/gone", room), CRIER_ARGS(name), 0, 0);
    crier_subscribe(client, textf("%s/gone", room), on_will, game, 0);
    crier_subscribe(client, textf("%s/move/+", room), on_move, player, 0);
    player->lobby = crier_watch(client, textf("%s/who/+", room), on_lobby, game);
    crier_cache(client, textf("%s/who/%s", room, name), CRIER_ARGS("ready"), 0, CRIER_OWNED);
    return player;
}

static void poll_players(struct game *game)
{
    for (size_t i = 0; i < game->player_count; i++)
        crier_poll(game->players[i].client, CRIER_FOREVER);
}

static bool poll_and_see_whole_rooms(struct game *game)
{
    poll_players(game);
    for (const struct player *player = game->players; player < game->players + game->player_count;
         player++) {
        if (crier_watch_count(player->client, player->lobby) < ROOM_SIZE)
            return false;
    }
    return true;
}

void game_gather(struct game *game)
{
    eventually(poll_and_see_whole_rooms(game));
}

void game_play_frame(struct game *game)
{
    double now = seconds_now();
    if (now < game->next_frame_at)
        sleep_seconds(game->next_frame_at - now);
    game->next_frame_at = (now > game->next_frame_at ? now : game->next_frame_at) + FRAME_SECONDS;
    for (size_t i = 0; i < game->player_count; i++) {
        struct player *player = &game->players[i];
        int result = crier_dispatch(player->client, player->move_topic,
                                    CRIER_ARGS(i % ROOM_SIZE, game->moves_of_each));
        require(result == 0, "a move was refused: %s", crier_strerror(result));
        crier_poll(player->client, CRIER_FOREVER);
    }
    game->moves_of_each++;
}

static bool poll_and_hear_last_moves(struct game *game)
{
    poll_players(game);
    return game->heard + game->missed ==
           game->moves_of_each * ROOM_SIZE * (int64_t)game->player_count;
}

void game_finish(struct game *game)
{
    eventually(poll_and_hear_last_moves(game));
}

static bool have_all_resumed(const struct game *game)
{
    for (size_t i = 0; i < game->player_count; i++) {
        if (game->players[i].resumes + game->players[i].sessions < 2)
            return false;
    }
    return true;
}

/* crierd_restart() is not used, because the players would stand still while it waited. */
void game_play_through_restart(struct game *game, struct crierd *broker)
{
    for (size_t i = 0; i < game->player_count; i++)
        game->players[i].resumes = 0;
    process_signal(broker->process, SIGTERM);
    game_play_until(game, !process_is_running(broker->process));
    require(broker->process->status == 0, "%s", process_errors(broker->process));

    const char *argv[16] = {"broker/crierd", "--listen", broker->address};
    for (size_t i = 0; broker->command.argv[i] != NULL && i + 4 < COUNT_OF(argv); i++)
        argv[3 + i] = broker->command.argv[i];
    broker->process = process_start(&(struct command){.argv = argv});
    game_play_until(game, have_all_resumed(game));
}

void game_close(struct game *game)
{
    for (size_t i = 0; i < game->player_count; i++)
        require(crier_close(game->players[i].client, WAIT_LIMIT) == 0, "a player lost messages");
}
