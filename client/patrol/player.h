/*
 * player.h - turns buttons into the steering of a figure.
 */
#ifndef PATROL_PLAYER_H
#define PATROL_PLAYER_H

#include "camera.h"
#include "figure.h"

struct player {
    struct figure figure;
    vec2s stick; /* The four buttons, smoothed into what a joystick would give. */
    vec2s stick_velocity;
};

void player_update(struct player *player, const struct input *input, const struct camera *camera,
                   float dt);

#endif
