/*
 * figure.h - a body that walks, runs and jumps. The player and the guards each have one.
 *
 * Its owner says how it would like to move; the animator's state decides whether it may.
 */
#ifndef PATROL_FIGURE_H
#define PATROL_FIGURE_H

#include <crier/animator.h>

#include "map.h"

#define FIGURE_RADIUS 0.3F
#define WALK_SPEED 1.5F
#define ROLL_TIME 0.55F

enum motion {
    MOTION_GROUND, /* Idle, walking or running, by `blend`. */
    MOTION_HOP,
    MOTION_ROLL,
    MOTION_JUMP,
    MOTION_FALL,
};

/* The values of a blend. */
#define GAIT_WALK 1.0F
#define GAIT_RUN 2.0F

struct figure {
    vec3s position;
    vec3s previous; /* Before the last fixed update: frames are drawn between the two. */
    vec3s velocity;
    vec3s facing;
    float blend;
    float walked; /* In metres, for swinging its limbs. */
    vec3s wanted_velocity;
    float wanted_blend;
    crier_animator *animator;
};

/* The animator keeps the figure's address, so it must not move. */
int figure_init(struct figure *figure, vec3s position);
void figure_free(struct figure *figure);

void figure_steer(struct figure *figure, vec3s velocity, float blend);
void figure_jump(struct figure *figure);
enum motion figure_motion(const struct figure *figure);

/* Once a frame: turn and animate. */
void figure_update(struct figure *figure, float dt);

/* Once a fixed update. Returns whether something was in the way. */
bool figure_move(struct figure *figure, const struct map *map, float dt);

#endif
