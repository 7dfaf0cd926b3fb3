/*
 * scenes.c - the start, menu and battle scenes, and the score keeper.
 *
 * The battle scene learns of escapes and of game overs by subscribing, as any other program could.
 */
#include "scenes.h"

static const double CONNECT_WAIT = 2; /* Seconds that the start scene waits for the broker. */

enum {
    POINTS_PER_ITEM = 3
};

/* ---- The start scene ---- */

static int load_start(crier_co *co, void *locals)
{
    struct game *game = locals;
    CRIER_BEGIN(co);
    map_build(&game->map);
    CRIER_WAIT_UNTIL(co, game->room.connection != CONNECTION_PENDING ||
                             game->room.now > game->opened_at + CONNECT_WAIT);
    CRIER_END(co);
}

static void begin_start(void *owner)
{
    game_go_to(owner, &MENU_SCENE);
}

const crier_scene START_SCENE = {"Start", .load = load_start, .begin = begin_start};

/* ---- The main menu ---- */

static void begin_menu(void *owner)
{
    struct game *game = owner;
    game->log.time = 0;
    if (game->room.status != STATUS_MENU)
        room_set_status(&game->room, STATUS_MENU);
    backpack_open_panel(&game->backpack, game->director);
}

static void update_menu(void *owner, float dt)
{
    struct game *game = owner;
    game->log.time += dt;
    if (game->input.was_pressed[BUTTON_TAB])
        backpack_next_tab(&game->backpack);
    if (game->input.was_pressed[BUTTON_CONFIRM])
        game_go_to(game, &BATTLE_SCENE);
    else if (game->input.was_pressed[BUTTON_CANCEL])
        game->has_ended = true;
}

const crier_scene MENU_SCENE = {"MainMenu", .begin = begin_menu, .update = update_menu};

/* ---- The score keeper ---- */

static void on_escape(crier *client, const crier_message *message, void *owner)
{
    (void)client;
    struct game *game = owner;
    struct battle *battle = &game->battle;
    struct room *room = &game->room;
    int guard;
    if (battle->is_over || room->score == MAX_SCORE || crier_arg_count(message) != 1 ||
        !read_number(&guard, message, 0, 1, GUARD_COUNT))
        return;

    log_event(&game->log, "%s escape %d", room->player, guard);
    room_set_score(room, room->score + 1);
    battle->scored_at = battle->time;
    battle->found = NULL;
    if (room->score % POINTS_PER_ITEM == 0)
        battle->found = backpack_find_item(&game->backpack, &battle->item_prng);
}

/* ---- The end of a round ---- */

static void on_game_over(crier *client, const crier_message *message, void *owner)
{
    (void)client;
    struct game *game = owner;
    struct game_over over;
    if (game->battle.is_over || !read_game_over(&over, message))
        return;

    game->battle.is_over = true;
    for (int i = 0; i < GUARD_COUNT; i++)
        guard_stop(&game->battle.guards[i]);
    room_set_status(&game->room, over.status);
    room_finish_round(&game->room);
    if (++game->rounds_played == game->settings.rounds)
        game->has_ended = true;
}

void battle_give_up(struct game *game)
{
    room_dispatch(&game->room, "gameover", CRIER_ARGS(game->room.score, "quit"));
    room_finish_round(&game->room); /* A game that is closing never hears its own game over. */
}

/* ---- The battle scene ---- */

static int load_battle(crier_co *co, void *locals)
{
    struct game *game = locals;
    struct battle *battle = &game->battle;
    CRIER_BEGIN(co);
    *battle = (struct battle){
        .camera = camera_behind(area_centre(VILLAGE)),
        .factory = {.map = &game->map,
                    .player = &battle->player.character,
                    .room = &game->room,
                    .prng = game_prng(game, PRNG_GUARDS)},
        .villager = villager_at_home(&game->room),
        .item_prng = game_prng(game, PRNG_ITEMS),
    };
    game_require(game, crier_actions_new(&battle->factory.actions));
    game_require(game, character_init(&battle->player.character, area_centre(VILLAGE)));
    while (game->error == 0 && battle->factory.created < GUARD_COUNT) {
        game_require(game,
                     guard_create(&battle->guards[battle->factory.created], &battle->factory));
        CRIER_YIELD(co);
    }
    if (game->error < 0)
        game_go_to(game, NULL);
    CRIER_END(co);
}

static void subscribe_in_scene(struct game *game, const char *leaf, crier_handler_fn *handler)
{
    struct topic topic = room_own_topic(&game->room, leaf);
    game_require(game, crier_director_subscribe(game->director, topic.text, handler, game, 0));
}

static void begin_battle(void *owner)
{
    struct game *game = owner;
    /* Without this, the round would depend on how long the player stayed in the menu. */
    crier_loop_reset_phase(game->loop);
    game->log.time = 0;
    room_set_status(&game->room, STATUS_PLAYING);
    room_set_score(&game->room, 0);
    subscribe_in_scene(game, "escape", on_escape);
    subscribe_in_scene(game, "gameover", on_game_over);

    crier_co_desc villager = {.run = villager_run, .locals = &game->battle.villager};
    game_require(game, crier_director_start(game->director, &villager));
}

static void update_battle(void *owner, float dt)
{
    static const struct input no_input;
    struct game *game = owner;
    struct battle *battle = &game->battle;
    const struct input *input = &game->input;
    game->log.time = battle->time += dt;

    camera_turn(&battle->camera, input, dt);
    player_update(&battle->player, battle->is_over ? &no_input : input, &battle->camera, dt);
    crier_actions_update(battle->factory.actions, dt);
    for (int i = 0; i < GUARD_COUNT; i++)
        character_update(&battle->guards[i].character, dt);

    if (input->was_pressed[BUTTON_CANCEL] && !battle->is_over)
        battle_give_up(game);
    else if (input->was_pressed[BUTTON_CANCEL])
        game_go_to(game, &MENU_SCENE);
    else if (input->was_pressed[BUTTON_CONFIRM] && battle->is_over)
        game_go_to(game, &BATTLE_SCENE);
}

void battle_free(struct battle *battle)
{
    crier_actions_free(battle->factory.actions);
    battle->factory.actions = NULL;
    character_free(&battle->player.character);
    for (int i = 0; i < GUARD_COUNT; i++)
        character_free(&battle->guards[i].character);
}

static void end_battle(void *owner)
{
    struct game *game = owner;
    battle_free(&game->battle);
}

const crier_scene BATTLE_SCENE = {"Battle", load_battle, begin_battle, update_battle, end_battle};

/* ---- The battle's fixed and late updates ---- */

static void move_bodies(crier_loop *loop, void *self, float dt)
{
    (void)self;
    struct game *game = crier_loop_owner(loop);
    if (!game_is_in(game, &BATTLE_SCENE))
        return;
    character_move(&game->battle.player.character, &game->map, dt);
    crier_actions_fixed_update(game->battle.factory.actions, dt);
}

/* Other games have guards of their own, so only spectators subscribe to these. */
static void show_guards(struct game *game)
{
    crier_value args[GUARD_COUNT], fields[GUARD_COUNT][3];
    for (int i = 0; i < GUARD_COUNT; i++) {
        const struct guard *guard = &game->battle.guards[i];
        fields[i][0] = crier_float(guard->character.position.x);
        fields[i][1] = crier_float(guard->character.position.z);
        fields[i][2] = crier_bool(guard->is_chasing);
        args[i] = crier_array(fields[i], 3);
    }
    room_dispatch(&game->room, "guards", args, GUARD_COUNT);
}

static void follow_player(crier_loop *loop, void *self, float dt)
{
    (void)self;
    struct game *game = crier_loop_owner(loop);
    if (!game_is_in(game, &BATTLE_SCENE))
        return;
    const struct character *player = &game->battle.player.character;
    camera_follow(&game->battle.camera, player->position, dt);
    struct posture posture = posture_of(player, crier_loop_fixed_phase(loop));
    if (room_show_player(&game->room, &posture))
        show_guards(game);
}

const crier_module BATTLE_MODULE = {
    .order = 30,
    .fixed_update = move_bodies,
    .late_update = follow_player,
};
