/*
 * guard.c - two actions, patrol and chase, which hand over to each other in on_done().
 *
 * A guard keeps a touch's length away from its area's edge, so it can reach nobody outside.
 */
#include "guard.h"

static const float CHASE_SPEED = 2.5F;
static const float TOUCH = 2 * FIGURE_RADIUS;
static const double SCORING_CHASE = 1;

enum outcome {
    SAW_PLAYER = 1,
    LOST_PLAYER,
    CAUGHT_PLAYER,
};

static bool sees_player(const struct guard *guard)
{
    return area_at(guard->factory->player->position) == guard->area;
}

static int touch_player(const struct guard *guard)
{
    float distance = distance_between(guard->figure.position, guard->factory->player->position);
    return distance < TOUCH ? CAUGHT_PLAYER : CRIER_GO_ON;
}

/* One fixed step. Returns whether an obstacle, or the area's edge, was in the way. */
static bool step_towards(struct guard *guard, vec3s place, float speed, float gait, float dt)
{
    struct figure *figure = &guard->figure;
    figure->velocity = glms_vec3_scale_as(way_between(figure->position, place), speed);
    figure_steer(figure, figure->velocity, gait);
    bool has_bumped = figure_move(figure, guard->factory->map, dt);

    vec3s unbounded = figure->position;
    figure->position = box_clamp(area_bounds(guard->area), unbounded, TOUCH);
    return has_bumped || !glms_vec3_eqv(figure->position, unbounded);
}

/* ---- Patrol ---- */

static void take_next_corner(struct guard *guard)
{
    guard->side = (guard->side + 1) % guard->side_count;
    guard->corner = glms_vec3_add(guard->figure.position, guard->sides[guard->side]);
}

/* Points in order round a circle always make a convex polygon. */
static void plan_route(struct guard *guard)
{
    struct dice *dice = &guard->factory->dice;
    int count = 3 + dice_below(dice, MAX_SIDES - 2);
    float radius = dice_between(dice, 1.8F, 2.8F);
    float first = dice_between(dice, 0, 2 * GLM_PIf);

    vec3s corners[MAX_SIDES];
    for (int i = 0; i < count; i++) {
        float angle = first + ((float)i + dice_between(dice, 0, 0.5F)) * 2 * GLM_PIf / (float)count;
        corners[i] = on_ground(radius * cosf(angle), radius * sinf(angle));
    }
    for (int i = 0; i < count; i++)
        guard->sides[i] = way_between(corners[i], corners[(i + 1) % count]);
    guard->side_count = count;
    guard->side = -1;
    take_next_corner(guard);
}

static int patrol_update(void *owner, float dt)
{
    (void)dt;
    return sees_player(owner) ? SAW_PLAYER : CRIER_GO_ON;
}

static int patrol_fixed_update(void *owner, float dt)
{
    struct guard *guard = owner;
    if (step_towards(guard, guard->corner, WALK_SPEED, GAIT_WALK, dt) ||
        distance_between(guard->figure.position, guard->corner) < WALK_SPEED * dt)
        take_next_corner(guard);
    return touch_player(guard);
}

static const crier_action PATROL = {"patrol", patrol_update, patrol_fixed_update};

/* ---- Chase ---- */

static int chase_update(void *owner, float dt)
{
    struct guard *guard = owner;
    guard->chase_time += dt;
    return sees_player(guard) ? CRIER_GO_ON : LOST_PLAYER;
}

static int chase_fixed_update(void *owner, float dt)
{
    struct guard *guard = owner;
    step_towards(guard, guard->factory->player->position, CHASE_SPEED, GAIT_RUN, dt);
    return touch_player(guard);
}

static const crier_action CHASE = {"chase", chase_update, chase_fixed_update};

/* ---- Handing over ---- */

static crier_done_fn on_done;

static int take_up(struct guard *guard, const crier_action *action)
{
    guard->is_chasing = action == &CHASE;
    guard->chase_time = 0;
    if (action == &PATROL)
        plan_route(guard);
    guard->action = crier_actions_start(guard->factory->actions, action, on_done, guard);
    return guard->action < 0 ? (int)guard->action : 0;
}

static void on_done(const crier_action *action, int outcome, void *owner)
{
    (void)action;
    struct guard *guard = owner;
    struct room *room = guard->factory->room;

    if (outcome == LOST_PLAYER && guard->chase_time >= SCORING_CHASE)
        room_dispatch(room, "escape", CRIER_ARGS(guard->number));
    if (outcome == CAUGHT_PLAYER)
        room_dispatch(room, "gameover", CRIER_ARGS(room->score, "caught"));
    else
        room_check(room, take_up(guard, outcome == SAW_PLAYER ? &CHASE : &PATROL));
}

int guard_make(struct guard *guard, struct guard_factory *factory)
{
    int index = factory->made++;
    *guard = (struct guard){
        .factory = factory,
        .number = index + 1,
        .area = index < VILLAGE ? index : index + 1,
    };
    int rc = figure_init(&guard->figure, area_centre(guard->area));
    return rc < 0 ? rc : take_up(guard, &PATROL);
}

void guard_stand_down(struct guard *guard)
{
    crier_actions_cancel(guard->factory->actions, guard->action);
    figure_steer(&guard->figure, GLMS_VEC3_ZERO, 0);
    guard->figure.previous = guard->figure.position;
}
