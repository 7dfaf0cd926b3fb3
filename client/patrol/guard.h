/*
 * guard.h - a guard patrols its area, and chases the player while the player is in it.
 *
 * It calls neither the score keeper nor the scene: it dispatches `escape` and `gameover`.
 */
#ifndef PATROL_GUARD_H
#define PATROL_GUARD_H

#include <crier/action.h>

#include "dice.h"
#include "figure.h"
#include "room.h"

enum {
    GUARD_COUNT = AREA_COUNT - 1,
    MAX_SIDES = 5,
};

/* What all the guards of a battle share. */
struct guard_factory {
    const struct map *map;
    const struct figure *player;
    struct room *room;
    crier_actions *actions;
    struct dice dice;
    int made;
};

struct guard {
    struct guard_factory *factory;
    int number; /* From 1. */
    int area;
    struct figure figure;
    crier_handle action;
    bool is_chasing;
    double chase_time;
    vec3s sides[MAX_SIDES]; /* Of the polygon that it patrols. They add up to nothing. */
    int side_count;
    int side;
    vec3s corner; /* Where it is walking to. */
};

/* Make the guard of the next area that needs one, and send it on patrol. */
int guard_make(struct guard *guard, struct guard_factory *factory);

void guard_stand_down(struct guard *guard);

#endif
