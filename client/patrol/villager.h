/*
 * villager.h - the villager eats, sleeps, and calls out who was caught.
 */
#ifndef PATROL_VILLAGER_H
#define PATROL_VILLAGER_H

#include <crier/coroutine.h>

#include "map.h"
#include "room.h"

enum {
    WAYPOINTS = 3
};

enum facing {
    FACING_DOWN,
    FACING_UP,
    FACING_RIGHT,
    FACING_LEFT,
};

struct errand {
    const char *name;
    vec3s route[WAYPOINTS]; /* From home. */
};

extern const struct errand MEAL, SLEEP;

struct villager {
    struct room *room;
    vec3s position;
    enum facing facing;
    float satiation;
    float fatigue;               /* It counts down: sleep is due near 0. */
    const struct errand *errand; /* NULL when idle. */
    bool is_at_goal;             /* Eating or sleeping, rather than on the way. */
    char call[MAX_NAME + 64];    /* What it is calling out, or "". */

    /* What its coroutines must remember across a wait. */
    crier_handle meal;
    int waypoint;
    vec3s heading;
    int leg_frames;
};

struct villager villager_at_home(struct room *room);

/* The coroutine that is its whole life. The locals are a struct villager. */
crier_co_fn villager_live;

/* Whichever way is less than 45 degrees from `heading`; `facing` if none is. Up is z. */
enum facing facing_towards(vec3s heading, enum facing facing);

#endif
