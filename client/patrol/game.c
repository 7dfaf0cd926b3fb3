/*
 * game.c - the loop's modules, and the two scenes before a battle.
 */
#include "game.h"

static const double LONGEST_START = 2;

void game_require(struct game *game, int64_t result)
{
    if (result < 0) {
        game->error = (int)result;
        game->has_ended = true;
    }
}

void game_go_to(struct game *game, const crier_scene *scene)
{
    game_require(game, crier_director_set(game->director, scene));
}

bool game_is_in(const struct game *game, const crier_scene *scene)
{
    return crier_director_scene(game->director) == scene &&
           crier_director_has_begun(game->director);
}

struct dice game_dice(const struct game *game, enum chance chance)
{
    return dice_make(game->settings.seed, (unsigned)game->rounds_played * CHANCE_COUNT + chance);
}

/* ---- Start ---- */

static int load_start(crier_co *co, void *locals)
{
    struct game *game = locals;
    CRIER_BEGIN(co);
    map_build(&game->map);
    CRIER_WAIT_UNTIL(co, game->room.link != LINK_CONNECTING ||
                             game->room.now > game->opened_at + LONGEST_START);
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
    game->journal.time = 0;
    if (game->room.status != STATUS_MENU)
        room_set_status(&game->room, STATUS_MENU);
    backpack_open_panel(&game->backpack, game->director);
}

static void update_menu(void *owner, float dt)
{
    struct game *game = owner;
    game->journal.time += dt;
    if (game->input.was_pressed[BUTTON_TAB])
        backpack_next_tab(&game->backpack);
    if (game->input.was_pressed[BUTTON_CONFIRM])
        game_go_to(game, &BATTLE_SCENE);
    else if (game->input.was_pressed[BUTTON_CANCEL])
        game->has_ended = true;
}

const crier_scene MENU_SCENE = {"MainMenu", .begin = begin_menu, .update = update_menu};

/* ---- The module that runs the scenes ---- */

static int start_scenes(crier_loop *loop, void *self)
{
    (void)self;
    struct game *game = crier_loop_owner(loop);
    int rc = crier_director_new(&game->director, crier_loop_scheduler(loop), game);
    if (rc == 0)
        game_go_to(game, &START_SCENE);
    return rc;
}

static void update_scenes(crier_loop *loop, void *self, float dt)
{
    (void)self;
    struct game *game = crier_loop_owner(loop);
    game_require(game, crier_director_update(game->director, dt));
}

static void end_frame(crier_loop *loop, void *self, float dt)
{
    (void)self;
    (void)dt;
    struct game *game = crier_loop_owner(loop);
    input_end_frame(&game->input);
    room_update(&game->room);
}

static void stop_scenes(crier_loop *loop, void *self)
{
    (void)self;
    struct game *game = crier_loop_owner(loop);
    crier_director_free(game->director);
}

static const crier_module SCENES_MODULE = {
    .order = 20,
    .start = start_scenes,
    .update = update_scenes,
    .late_update = end_frame,
    .stop = stop_scenes,
};

/* ---- The game ---- */

int game_open(struct game *game, const struct settings *settings, double now)
{
    *game = (struct game){
        .settings = *settings,
        .journal = {.events = settings->events, .warnings = settings->warnings},
        .backpack.room = &game->room,
        .opened_at = now,
    };
    int rc = room_open(&game->room, &settings->address, &game->journal, now);
    if (rc == 0)
        rc = crier_loop_new(&game->loop, game->room.client, game);
    if (rc == 0)
        rc = crier_loop_add(game->loop, &SCENES_MODULE);
    if (rc == 0)
        rc = crier_loop_add(game->loop, &BATTLE_MODULE);
    if (rc == 0 && settings->has_bot)
        rc = crier_loop_add(game->loop, &BOT_MODULE);
    return rc == 0 ? crier_loop_start(game->loop) : rc;
}

int game_advance(struct game *game, double elapsed, double now)
{
    game->room.now = now;
    int frames = crier_loop_advance(game->loop, elapsed);
    game_require(game, frames);
    return frames;
}

void game_close(struct game *game)
{
    if (game->director != NULL) {
        crier_poll(game->room.client, 0); /* A guard's touch in the last frame still counts. */
        if (game->room.status == STATUS_PLAYING)
            battle_give_up(game);
        if (game->room.status != STATUS_CAUGHT)
            room_set_status(&game->room, STATUS_QUIT);
    }
    crier_loop_free(game->loop);
    battle_free(&game->battle);
    room_close(&game->room);
}
