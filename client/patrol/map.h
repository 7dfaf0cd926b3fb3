/*
 * map.h - nine areas in three rows, their walls and their obstacles.
 *
 * Lengths are metres. y is up; seen from above with z ahead, x is to the right.
 */
#ifndef PATROL_MAP_H
#define PATROL_MAP_H

#include <cglm/struct.h>

enum {
    MAP_SIDE = 3,
    AREA_COUNT = MAP_SIDE * MAP_SIDE, /* Numbered along x, then along z. */
    VILLAGE = 2,
    MAX_BLOCKS = 64,
};

struct box {
    vec3s low, high;
};

enum block_kind {
    BLOCK_WALL,
    BLOCK_CRATE,
    BLOCK_TREE,
    BLOCK_COTTAGE,
    BLOCK_TABLE,
};

/* Nobody passes one, at any height. */
struct block {
    enum block_kind kind;
    struct box box;
};

struct map {
    struct block blocks[MAX_BLOCKS];
    int block_count;
};

void map_build(struct map *map);

/* The nearest place to `position` where a body of this radius touches no block. */
vec3s map_push_out(const struct map *map, vec3s position, float radius);

int area_at(vec3s position);
vec3s area_centre(int area);
struct box area_bounds(int area); /* To the middle of its walls. */

/* Whether two areas share a wall; and the middle of the doorway in it. */
bool areas_adjoin(int a, int b);
vec3s doorway_between(int a, int b);

/* The nearest point of a box that is `margin` or more inside it, at the same height. */
vec3s box_clamp(struct box box, vec3s position, float margin);

static inline vec3s on_ground(float x, float z)
{
    return (vec3s){.x = x, .z = z};
}

/* The way from one place to another, heights aside. */
static inline vec3s way_between(vec3s from, vec3s to)
{
    return on_ground(to.x - from.x, to.z - from.z);
}

static inline float distance_between(vec3s a, vec3s b)
{
    return glms_vec3_norm(way_between(a, b));
}

static inline vec3s right_of(vec3s forward)
{
    return on_ground(forward.z, -forward.x);
}

#endif
