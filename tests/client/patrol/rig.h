/*
 * rig.h - one game inside the test's process, on a clock that moves only when it is stepped.
 */
#ifndef CRIER_TESTS_PATROL_RIG_H
#define CRIER_TESTS_PATROL_RIG_H

#include "client/patrol/game.h"
#include "tests/support/support.h"

#define FRAME (1.0 / 60)
#define PATROL "client/patrol/crier-patrol"

#define assert_about(actual, expected, tolerance) \
    ck_assert_double_eq_tol((double)(actual), expected, tolerance)

extern struct game game;
extern struct battle *const battle;
extern struct figure *const hero;
extern double wall_clock; /* What the game is told of the real one. */

/* An address at which nobody listens. */
const char *no_broker(void);

/* As ann in the lobby, up to the menu. With a server, until it is online and up to date. */
void open_game(struct settings settings);
void open_online(const struct crierd *broker);

/* From the menu, or from a game over, to the first frame of a battle. */
void begin_battle(void);
void open_battle(uint64_t seed);

void step(int frames);
void press(enum button button); /* And step a frame. */
void hold(enum button button);

/* Let the broker act on all that was sent, and the game on all that it has answered. */
void settle(void);

void place(struct figure *figure, vec3s position);

/* Have the game's own guard 1 report an escape. */
void score_a_point(void);

/* Its events and warnings so far. */
const char *journal(void);

int count_of(const char *text, const char *part);

#endif
