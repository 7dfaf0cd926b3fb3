/*
 * canvas.h - flat-shaded solids in perspective, drawn into memory.
 *
 * SDL2's own renderer has no depth buffer, and OpenGL would need a display for a screenshot.
 */
#ifndef PATROL_CANVAS_H
#define PATROL_CANVAS_H

#include <SDL.h>
#include <cglm/struct.h>

enum {
    WIDTH = 1120,
    HEIGHT = 630,
    MAX_CORNERS = 12,
};

typedef uint32_t colour; /* 0xRRGGBB */

struct canvas {
    colour pixels[HEIGHT][WIDTH];
    float nearness[HEIGHT][WIDTH]; /* 1 / depth, which is linear across a polygon. */
    vec3s eye, right, up, forward;
};

/* It stands on its `base`, and has lost `taper` of its width at the top. */
struct solid {
    vec3s base;
    vec3s size;
    colour colour;
    float taper; /* 0: a box. 1: a pyramid. */
};

/* Paint the sky and the land as seen from `eye`, and forget all depths. */
void canvas_begin(struct canvas *canvas, vec3s eye, vec3s target);

/* Paint on the ground, which hides nothing: so do this before any solid stands there. */
void canvas_tile(struct canvas *canvas, vec3s low, vec3s high, colour paint);

void canvas_shadow(struct canvas *canvas, vec3s centre, float radius);
void canvas_solid(struct canvas *canvas, mat4s place, struct solid solid);

/* Where a point is on the screen. False if it is behind the eye. */
bool canvas_project(SDL_Point *out, const struct canvas *canvas, vec3s point);

/* Flat on the screen, over whatever is there. */
void canvas_rectangle(struct canvas *canvas, SDL_Rect area, colour paint, float opacity);
void canvas_dot(struct canvas *canvas, SDL_Point centre, int radius, colour paint);

colour colour_mix(colour from, colour to, float t);

#endif
