/*
 * battle.c - the battle scene, and its score keeper.
 *
 * The scene learns of escapes and of its own end as any other program could: by subscribing.
 */
#include "game.h"

enum {
    POINTS_AN_ITEM = 3
};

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

    journal_write(&game->journal, "%s escape %d", room->player, guard);
    room_set_score(room, room->score + 1);
    battle->scored_at = battle->time;
    battle->found = NULL;
    if (room->score % POINTS_AN_ITEM == 0)
        battle->found = backpack_find_item(&game->backpack, &battle->luck);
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
        guard_stand_down(&game->battle.guards[i]);
    room_set_status(&game->room, over.status);
    if (++game->rounds_played == game->settings.rounds)
        game->has_ended = true;
}

void battle_give_up(struct game *game)
{
    room_dispatch(&game->room, "gameover", CRIER_ARGS(game->room.score, "quit"));
}

/* ---- The scene ---- */

static int load(crier_co *co, void *locals)
{
    struct game *game = locals;
    struct battle *battle = &game->battle;
    CRIER_BEGIN(co);
    *battle = (struct battle){
        .camera = camera_behind(area_centre(VILLAGE)),
        .factory = {.map = &game->map,
                    .player = &battle->player.figure,
                    .room = &game->room,
                    .dice = game_dice(game, CHANCE_GUARDS)},
        .villager = villager_at_home(&game->room),
        .luck = game_dice(game, CHANCE_ITEMS),
    };
    game_require(game, crier_actions_new(&battle->factory.actions));
    game_require(game, figure_init(&battle->player.figure, area_centre(VILLAGE)));
    while (game->error == 0 && battle->factory.made < GUARD_COUNT) {
        game_require(game, guard_make(&battle->guards[battle->factory.made], &battle->factory));
        CRIER_YIELD(co);
    }
    if (game->error < 0)
        game_go_to(game, NULL);
    CRIER_END(co);
}

static void subscribe(struct game *game, const char *leaf, crier_handler_fn *handler)
{
    struct topic topic = room_own_topic(&game->room, leaf);
    game_require(game, crier_director_subscribe(game->director, topic.text, handler, game, 0));
}

static void begin(void *owner)
{
    struct game *game = owner;
    crier_loop_reset_phase(game->loop); /* Or the round would depend on how long the menu took. */
    game->journal.time = 0;
    room_set_status(&game->room, STATUS_PLAYING);
    room_set_score(&game->room, 0);
    subscribe(game, "escape", on_escape);
    subscribe(game, "gameover", on_game_over);

    crier_co_desc villager = {.run = villager_live, .locals = &game->battle.villager};
    game_require(game, crier_director_start(game->director, &villager));
}

static void update(void *owner, float dt)
{
    static const struct input no_input;
    struct game *game = owner;
    struct battle *battle = &game->battle;
    const struct input *input = &game->input;
    game->journal.time = battle->time += dt;

    camera_turn(&battle->camera, input, dt);
    player_update(&battle->player, battle->is_over ? &no_input : input, &battle->camera, dt);
    crier_actions_update(battle->factory.actions, dt);
    for (int i = 0; i < GUARD_COUNT; i++)
        figure_update(&battle->guards[i].figure, dt);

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
    figure_free(&battle->player.figure);
    for (int i = 0; i < GUARD_COUNT; i++)
        figure_free(&battle->guards[i].figure);
}

static void end(void *owner)
{
    struct game *game = owner;
    battle_free(&game->battle);
}

const crier_scene BATTLE_SCENE = {"Battle", load, begin, update, end};

/* ---- What a battle does in the loop's other phases ---- */

static void move_bodies(crier_loop *loop, void *self, float dt)
{
    (void)self;
    struct game *game = crier_loop_owner(loop);
    if (!game_is_in(game, &BATTLE_SCENE))
        return;
    figure_move(&game->battle.player.figure, &game->map, dt);
    crier_actions_fixed_update(game->battle.factory.actions, dt);
}

static void move_camera(crier_loop *loop, void *self, float dt)
{
    (void)self;
    struct game *game = crier_loop_owner(loop);
    if (game_is_in(game, &BATTLE_SCENE))
        camera_follow(&game->battle.camera, game->battle.player.figure.position, dt);
}

const crier_module BATTLE_MODULE = {
    .order = 30,
    .fixed_update = move_bodies,
    .late_update = move_camera,
};
