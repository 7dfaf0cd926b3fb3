/*
 * camera.h - the view from behind the player's neck.
 */
#ifndef PATROL_CAMERA_H
#define PATROL_CAMERA_H

#include "input.h"
#include "map.h"

struct camera {
    float yaw;   /* Degrees from z towards x. */
    float pitch; /* Degrees that it looks down. */
    vec3s pivot; /* What it looks at and turns about. It trails the neck. */
    vec3s velocity;
};

struct camera camera_behind(vec3s feet);
void camera_turn(struct camera *camera, const struct input *input, float dt);
void camera_follow(struct camera *camera, vec3s feet, float dt);

vec3s camera_forward(const struct camera *camera); /* Along the ground. */
vec3s camera_eye(const struct camera *camera);

#endif
