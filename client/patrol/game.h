/*
 * game.h - the whole game but for its window. Buttons and time go in; its state is there to draw.
 *
 * It goes from START to MENU to BATTLE and back to MENU. A game over is the end of a battle
 * scene, not a scene of its own, so the villager is still there to call it out.
 */
#ifndef PATROL_GAME_H
#define PATROL_GAME_H

#include <crier/kit.h>

#include "backpack.h"
#include "guard.h"
#include "player.h"
#include "villager.h"

struct settings {
    struct room_address address;
    uint64_t seed;
    int rounds; /* It ends after this many game overs. 0: never. */
    bool has_bot;
    FILE *events; /* Either may be NULL. */
    FILE *warnings;
};

struct battle {
    struct player player;
    struct camera camera;
    struct guard_factory factory;
    struct guard guards[GUARD_COUNT];
    struct villager villager;
    struct dice luck;
    bool is_over;
    double time;
    double scored_at;
    const char *found; /* What the latest point found, or NULL. */
};

struct game {
    struct settings settings;
    struct input input;
    struct journal journal;
    struct room room;
    struct map map;
    struct backpack backpack;
    struct battle battle;
    crier_loop *loop;
    crier_director *director;
    double opened_at;
    int rounds_played;
    bool has_ended;
    int error; /* Why, if it could not go on. */
};

/* What a round throws dice for. */
enum chance {
    CHANCE_GUARDS,
    CHANCE_ITEMS,
    CHANCE_BOT,
    CHANCE_COUNT,
};

extern const crier_scene START_SCENE, MENU_SCENE, BATTLE_SCENE;
extern const crier_module BATTLE_MODULE, BOT_MODULE;

/* `now` is a monotonic clock. The game must not move, and must be closed even if this fails. */
int game_open(struct game *game, const struct settings *settings, double now);

/* Say goodbye to the room. Its scoreboard stays readable. */
void game_close(struct game *game);

/* Run the frames that `elapsed` seconds of the game's time make due. Returns their number. */
int game_advance(struct game *game, double elapsed, double now);

/* Whether this scene has begun. */
bool game_is_in(const struct game *game, const crier_scene *scene);

void game_go_to(struct game *game, const crier_scene *scene);

/* End the game if `result` is a failure. */
void game_require(struct game *game, int64_t result);

struct dice game_dice(const struct game *game, enum chance chance);

/* battle.c */
void battle_give_up(struct game *game);
void battle_free(struct battle *battle);

#endif
