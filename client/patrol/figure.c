/*
 * figure.c - the body and its animator. Only MOTION_GROUND steers: the rest keep their momentum.
 */
#include "figure.h"

#include <crier/interpolate.h>

static const float GRAVITY = 9.81F;
static const float TURN_A_FRAME = 0.2F;
static const float BLEND_A_FRAME = 0.3F;
static const float JUMP_LIFT = 4;
static const float ROLL_LIFT = 1;
static const float HOP_LIFT = 2;
static const float HOP_LENGTH = 0.5F;

enum parameter {
    BLEND,
    LIFT,
    IS_GROUNDED,
    JUMP,
};

static void launch(struct figure *figure, vec3s velocity, float lift)
{
    figure->velocity = velocity;
    figure->velocity.y = lift;
}

static void follow_steering(void *owner, float dt)
{
    (void)dt;
    struct figure *figure = owner;
    figure->velocity = figure->wanted_velocity;
    if (glms_vec3_norm(figure->velocity) > 0.1F)
        figure->facing =
            crier_vec3_slerp(figure->facing, glms_vec3_normalize(figure->velocity), TURN_A_FRAME);
}

static void begin_hop(void *owner)
{
    struct figure *figure = owner;
    float time_in_air = 2 * HOP_LIFT / GRAVITY;
    launch(figure, glms_vec3_scale(figure->facing, -HOP_LENGTH / time_in_air), HOP_LIFT);
}

static void begin_roll(void *owner)
{
    struct figure *figure = owner;
    float speed = fmaxf(hypotf(figure->velocity.x, figure->velocity.z), WALK_SPEED);
    launch(figure, glms_vec3_scale(figure->facing, speed), ROLL_LIFT);
}

static void begin_jump(void *owner)
{
    struct figure *figure = owner;
    launch(figure, figure->velocity, JUMP_LIFT);
}

static const crier_parameter PARAMETERS[] = {
    [BLEND] = CRIER_PARAMETER_FLOAT,
    [LIFT] = CRIER_PARAMETER_FLOAT,
    [IS_GROUNDED] = CRIER_PARAMETER_BOOL,
    [JUMP] = CRIER_PARAMETER_TRIGGER,
};

static const crier_animation STATES[] = {
    /* Without the clearing, a press in the air would be a second jump on landing. */
    [MOTION_GROUND] = {"ground", .update = follow_steering,
                       .clear_on_enter = CRIER_TRIGGER_BIT(JUMP)},
    [MOTION_HOP] = {"hop", .enter = begin_hop},
    [MOTION_ROLL] = {"roll", .enter = begin_roll},
    [MOTION_JUMP] = {"jump", .enter = begin_jump},
    [MOTION_FALL] = {.name = "fall"},
};

static const crier_transition TRANSITIONS[] = {
    {MOTION_GROUND, MOTION_HOP,
     .when = {{CRIER_IF_TRIGGERED, JUMP, 0}, {CRIER_IF_BELOW, BLEND, 0.1F}}},
    {MOTION_GROUND, MOTION_ROLL,
     .when = {{CRIER_IF_TRIGGERED, JUMP, 0}, {CRIER_IF_BELOW, BLEND, GAIT_WALK + 0.1F}}},
    {MOTION_GROUND, MOTION_JUMP, .when = {{CRIER_IF_TRIGGERED, JUMP, 0}}},
    {MOTION_JUMP, MOTION_FALL, .when = {{CRIER_IF_BELOW, LIFT, 0}}},
    {MOTION_FALL, MOTION_ROLL, .when = {{CRIER_IF_TRUE, IS_GROUNDED, 0}}},
    {MOTION_HOP, MOTION_GROUND, .when = {{CRIER_IF_TRUE, IS_GROUNDED, 0}}},
    {MOTION_ROLL, MOTION_GROUND, .after = ROLL_TIME},
};

int figure_init(struct figure *figure, vec3s position)
{
    static const crier_animator_desc desc = {
        PARAMETERS,  sizeof(PARAMETERS) / sizeof(*PARAMETERS),
        STATES,      sizeof(STATES) / sizeof(*STATES),
        TRANSITIONS, sizeof(TRANSITIONS) / sizeof(*TRANSITIONS),
    };
    *figure = (struct figure){.position = position, .previous = position, .facing = GLMS_ZUP};
    return crier_animator_new(&figure->animator, &desc, figure);
}

void figure_free(struct figure *figure)
{
    crier_animator_free(figure->animator);
    figure->animator = NULL;
}

void figure_steer(struct figure *figure, vec3s velocity, float blend)
{
    figure->wanted_velocity = velocity;
    figure->wanted_blend = blend;
}

void figure_jump(struct figure *figure)
{
    crier_animator_set_trigger(figure->animator, JUMP, true);
}

enum motion figure_motion(const struct figure *figure)
{
    return (enum motion)crier_animator_state(figure->animator);
}

void figure_update(struct figure *figure, float dt)
{
    figure->blend = crier_lerp(figure->blend, figure->wanted_blend, BLEND_A_FRAME);
    crier_animator_set_float(figure->animator, BLEND, figure->blend);
    crier_animator_set_float(figure->animator, LIFT, figure->velocity.y);
    crier_animator_set_bool(figure->animator, IS_GROUNDED,
                            figure->position.y == 0 && figure->velocity.y == 0);
    crier_animator_update(figure->animator, dt);
}

bool figure_move(struct figure *figure, const struct map *map, float dt)
{
    vec3s next = glms_vec3_add(figure->position, glms_vec3_scale(figure->velocity, dt));
    next.y -= GRAVITY * dt * dt / 2;
    figure->velocity.y -= GRAVITY * dt;
    if (next.y <= 0)
        next.y = figure->velocity.y = 0;

    figure->previous = figure->position;
    figure->position = map_push_out(map, next, FIGURE_RADIUS);
    figure->walked += distance_between(figure->previous, figure->position);
    return !glms_vec3_eqv(figure->position, next);
}
