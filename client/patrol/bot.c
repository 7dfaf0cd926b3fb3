/*
 * bot.c - a player that sees the game's state, and can only press its buttons.
 *
 * It runs from doorway to doorway and swerves round guards, until it tires. Then it walks, which
 * is slower than a guard, and so every round ends.
 */
#include "game.h"

static const float PAUSE = 1.5F; /* Long enough to read a menu or a game over. */
static const float WARY_DISTANCE = 4;
static const float LEAST_SWERVE =
    0.7F; /* Radians: its sine is a little over a guard's speed to ours. */
static const float BERTH = 1.1F;

struct bot {
    struct dice dice;
    float waited;
    bool has_plan;
    float tires_at;
    int area;
    int next_area;
};

/* Any way on but back: the guard is behind. */
static void enter_area(struct bot *bot, int area)
{
    do
        bot->next_area = dice_below(&bot->dice, AREA_COUNT);
    while (!areas_adjoin(area, bot->next_area) || bot->next_area == bot->area);
    bot->area = area;
}

static void make_plan(struct bot *bot, const struct game *game)
{
    bot->dice = game_dice(game, CHANCE_BOT);
    bot->tires_at = dice_between(&bot->dice, 10, 20);
    bot->area = VILLAGE;
    bot->has_plan = true;
    enter_area(bot, VILLAGE);
}

/* It aims short of the doorway until it is in line with it, so as to miss the posts. */
static vec3s way_out(const struct bot *bot, vec3s position)
{
    vec3s doorway = doorway_between(bot->area, bot->next_area);
    vec3s through = glms_vec3_normalize(way_between(area_centre(bot->area), doorway));
    float aside = fabsf(glms_vec3_dot(way_between(doorway, position), right_of(through)));
    vec3s aim = glms_vec3_add(doorway, glms_vec3_scale(through, aside < 0.8F ? 1 : -0.7F));
    return glms_vec3_normalize(way_between(position, aim));
}

/* Turn just so far from a guard that it cannot cut us off: the nearer it is, the further. */
static vec3s swerve(vec3s way, vec3s position, const struct guard *guard)
{
    vec3s threat = way_between(position, guard->figure.position);
    float distance = glms_vec3_norm(threat);
    float safe_angle = LEAST_SWERVE + asinf(fminf(BERTH / distance, 1));
    if (!guard->is_chasing || distance > WARY_DISTANCE || glms_vec3_angle(threat, way) > safe_angle)
        return way;
    float side = glms_vec3_dot(way, right_of(threat)) > 0 ? 1 : -1;
    return glms_vec3_rotate(glms_vec3_normalize(threat), side * safe_angle, GLMS_YUP);
}

/* In the village there is time to wait for the next guard to leave the doorway. */
static bool should_wait(const struct bot *bot, const struct battle *battle)
{
    vec3s doorway = doorway_between(bot->area, bot->next_area);
    if (bot->area != VILLAGE || distance_between(battle->player.figure.position, doorway) > 2)
        return false;
    for (const struct guard *guard = battle->guards; guard < battle->guards + GUARD_COUNT; guard++)
        if (distance_between(guard->figure.position, doorway) < WARY_DISTANCE)
            return true;
    return false;
}

static void hold_towards(struct input *input, vec3s way, const struct camera *camera)
{
    const float half_an_octant = sinf(GLM_PIf / 8);
    float ahead = glms_vec3_dot(way, camera_forward(camera));
    float aside = glms_vec3_dot(way, right_of(camera_forward(camera)));
    input_set(input, BUTTON_FORWARD, ahead > half_an_octant);
    input_set(input, BUTTON_BACK, ahead < -half_an_octant);
    input_set(input, BUTTON_RIGHT, aside > half_an_octant);
    input_set(input, BUTTON_LEFT, aside < -half_an_octant);
    input_set(input, BUTTON_LOOK_RIGHT, aside > 0.15F);
    input_set(input, BUTTON_LOOK_LEFT, aside < -0.15F);
}

static void play(struct bot *bot, struct game *game)
{
    const struct battle *battle = &game->battle;
    vec3s position = battle->player.figure.position;
    if (!bot->has_plan)
        make_plan(bot, game);
    if (area_at(position) != bot->area)
        enter_area(bot, area_at(position));

    bool is_fresh = battle->time < bot->tires_at;
    vec3s way = way_out(bot, position);
    for (int i = 0; is_fresh && i < GUARD_COUNT; i++)
        way = swerve(way, position, &battle->guards[i]);
    if (is_fresh && should_wait(bot, battle))
        way = GLMS_VEC3_ZERO;
    hold_towards(&game->input, way, &battle->camera);
    input_set(&game->input, BUTTON_RUN, is_fresh);
}

/* After a game over it goes by the menu, to look in its backpack. */
static void linger(struct bot *bot, struct game *game, float dt)
{
    bot->has_plan = false;
    game->input = (struct input){0};
    bot->waited += dt;
    if (bot->waited < PAUSE)
        return;
    bot->waited = 0;
    input_tap(&game->input, game_is_in(game, &MENU_SCENE) ? BUTTON_CONFIRM : BUTTON_CANCEL);
}

static void update(crier_loop *loop, void *self, float dt)
{
    struct game *game = crier_loop_owner(loop);
    if (game_is_in(game, &BATTLE_SCENE) && !game->battle.is_over)
        play(self, game);
    else if (game_is_in(game, &BATTLE_SCENE) || game_is_in(game, &MENU_SCENE))
        linger(self, game, dt);
}

/* Before the scenes, which read its buttons in the same frame. */
const crier_module BOT_MODULE = {.order = 10, .size = sizeof(struct bot), .update = update};
