/*
 * pacer.c - estimating a game's frames and its network's delay, and deciding when to send PACE.
 */
#include "client/lib/session/pacer.h"

#include "proto/frame.h"

#define SHORTEST_PERIOD 3e-3
#define LONGEST_PERIOD (CRIER_MAX_PACE_US / 1e6)
#define BEAT_TOLERANCE (1.0 / 8) /* This is a share of the period. */

#define SHORTEST_LEAD 1e-3
#define FIRST_DEVIATION 0.25e-3
#define SMALLEST_CLIP 0.5e-3
#define RETRY_DELAY 10.0

/* With messages in few frames, pacing would save the broker nothing. */
#define TRAFFIC_TO_BEGIN 0.25
#define TRAFFIC_TO_GO_ON 0.05
#define TRAFFIC_GAIN (1.0 / 16)

enum {
    BEATS_TO_BEGIN = 16,
    MAX_BEATS = 32,
    OFF_BEAT_PENALTY = 4, /* A poll on the beat takes 1 off the irregularity. */
    MAX_IRREGULARITY = 4 * OFF_BEAT_PENALTY,
    FIRST_SAMPLES = 4,
    STRAYS_OF_NEW_ROUTE = 6
};

static double magnitude(double number)
{
    return number < 0 ? -number : number;
}

/* Returns how far `time` is past the nearest multiple of `period`, which may be negative. */
static double wrap(double time, double period)
{
    return time - period * (double)(int64_t)(time / period + (time < 0 ? -0.5 : 0.5));
}

/* The same, but for the last multiple, so the result is never negative. */
static double modulo(double time, double period)
{
    double rest = wrap(time, period);
    return rest < 0 ? rest + period : rest;
}

static void move_towards(double *mean, double sample, double gain)
{
    *mean += (sample - *mean) * gain;
}

/* ---- The game's frames ---- */

static void restart_rhythm(struct crier_rhythm *rhythm, double now)
{
    double interval = now - rhythm->last_poll;
    bool is_frame = rhythm->beats > 0 && interval >= SHORTEST_PERIOD && interval <= LONGEST_PERIOD;
    *rhythm = (struct crier_rhythm){.phase = now, .period = interval, .beats = is_frame ? 2 : 1};
}

/* An alpha-beta filter, whose gains are those of a straight line fitted to the last polls. */
static void follow_beat(struct crier_rhythm *rhythm, double error)
{
    rhythm->beats += rhythm->beats < MAX_BEATS;
    double count = rhythm->beats, scale = count * (count + 1);
    rhythm->phase += rhythm->period + error * 2 * (2 * count - 1) / scale;
    rhythm->period += error * 6 / scale;
    move_towards(&rhythm->deviation, magnitude(error), 1.0 / 16);
    rhythm->irregularity -= rhythm->irregularity > 0;
    rhythm->was_off_beat = false;
}

/* After a hitch, a game either returns to its old beat or goes on from where the hitch ended. */
static void miss_beat(struct crier_rhythm *rhythm, double now)
{
    rhythm->irregularity += OFF_BEAT_PENALTY;
    double surplus = now - rhythm->last_poll - rhythm->period;
    if (rhythm->beats < BEATS_TO_BEGIN || rhythm->irregularity >= MAX_IRREGULARITY) {
        restart_rhythm(rhythm, now);
    } else if (rhythm->was_off_beat && magnitude(surplus) <= rhythm->period * BEAT_TOLERANCE) {
        rhythm->phase = now;
        rhythm->beats = BEATS_TO_BEGIN;
        rhythm->was_off_beat = false;
    } else {
        rhythm->phase = now - wrap(now - rhythm->phase, rhythm->period);
        rhythm->was_off_beat = true;
    }
}

void crier_pacer_on_poll(struct crier_pacer *pacer, double now)
{
    struct crier_rhythm *rhythm = &pacer->rhythm;
    double error = now - rhythm->phase - rhythm->period;
    if (rhythm->beats < 2)
        restart_rhythm(rhythm, now);
    else if (magnitude(error) <= rhythm->period * BEAT_TOLERANCE)
        follow_beat(rhythm, error);
    else
        miss_beat(rhythm, now);
    rhythm->last_poll = now;
    move_towards(&pacer->traffic, 0, TRAFFIC_GAIN);
}

void crier_pacer_interrupt(struct crier_pacer *pacer)
{
    pacer->rhythm.beats = 0;
}

/* ---- The network ---- */

void crier_pacer_init(struct crier_pacer *pacer, double round_trip)
{
    *pacer = (struct crier_pacer){.route = {.delay = round_trip, .deviation = FIRST_DEVIATION}};
}

/* This is TCP's estimator of the round trip. Clipping keeps one stray sample from moving it far. */
static void follow_route(struct crier_route *route, double error)
{
    double limit = 4 * route->deviation > SMALLEST_CLIP ? 4 * route->deviation : SMALLEST_CLIP;
    double clipped = error > limit ? limit : error < -limit ? -limit : error;
    route->strays = magnitude(error) > limit ? route->strays + 1 : 0;
    if (route->strays == STRAYS_OF_NEW_ROUTE)
        route->samples = route->strays = 0;
    if (route->samples < FIRST_SAMPLES) {
        route->delay += error / ++route->samples; /* The error is a wrong guess, and not jitter. */
        return;
    }
    route->delay += clipped / 8;
    move_towards(&route->deviation, magnitude(clipped), 1.0 / 32);
}

void crier_pacer_on_arrival(struct crier_pacer *pacer, double time)
{
    const struct crier_schedule *schedule = &pacer->schedule;
    pacer->traffic += TRAFFIC_GAIN;
    if (crier_pacer_is_pacing(pacer) && time >= schedule->settled)
        follow_route(&pacer->route,
                     wrap(time - schedule->origin - pacer->route.delay, schedule->period));
}

/* ---- Deciding ---- */

double crier_pacer_lead(const struct crier_pacer *pacer)
{
    return SHORTEST_LEAD + 4 * pacer->route.deviation + 3 * pacer->rhythm.deviation;
}

static bool is_pacing_useful(const struct crier_pacer *pacer, double now)
{
    const struct crier_rhythm *rhythm = &pacer->rhythm;
    return rhythm->beats >= BEATS_TO_BEGIN && rhythm->period >= SHORTEST_PERIOD &&
           rhythm->period <= LONGEST_PERIOD && now >= pacer->retry_time &&
           pacer->traffic >= (crier_pacer_is_pacing(pacer) ? TRAFFIC_TO_GO_ON : TRAFFIC_TO_BEGIN);
}

/* Each schedule lasts long enough for its own writes to be measured. */
static bool needs_new_schedule(const struct crier_pacer *pacer, double lead, double now)
{
    const struct crier_schedule *schedule = &pacer->schedule;
    if (!crier_pacer_is_pacing(pacer))
        return true;
    double ready = schedule->origin + pacer->route.delay + lead;
    return now >= schedule->settled + 2 * schedule->period &&
           magnitude(wrap(ready - pacer->rhythm.phase, schedule->period)) > lead / 4;
}

/* Returns whether a new schedule would take the place of a write that is due much sooner. */
static bool skips_write(const struct crier_schedule *old, double first_write, double now,
                        double lead)
{
    double earliest = now - lead / 4; /* A write that seems just past may be yet to come. */
    return old->period > 0 &&
           first_write - earliest - modulo(old->origin - earliest, old->period) > old->period / 2;
}

static struct crier_pace make_schedule(struct crier_pacer *pacer, double lead, double now)
{
    double period = pacer->rhythm.period, delay = pacer->route.delay;
    double first = modulo(pacer->rhythm.phase - lead - delay - now, period);
    struct crier_pace pace = {(uint32_t)(first * 1e6), (uint32_t)(period * 1e6 + 0.5),
                              skips_write(&pacer->schedule, now + first, now, lead)};
    pacer->schedule = (struct crier_schedule){now + first, pace.period_us / 1e6,
                                              now + (delay > 0 ? delay : 0) + period};
    return pace;
}

bool crier_pacer_decide(struct crier_pace *out, struct crier_pacer *pacer, double now)
{
    double lead = crier_pacer_lead(pacer);
    bool is_useful = is_pacing_useful(pacer, now);
    if (is_useful && lead <= pacer->rhythm.period / 2) {
        if (!needs_new_schedule(pacer, lead, now))
            return false;
        *out = make_schedule(pacer, lead, now);
        return true;
    }
    if (!crier_pacer_is_pacing(pacer))
        return false;
    /* Only paced writes show the jitter, so the only way to see it fall is to try again. */
    if (is_useful) {
        pacer->route =
            (struct crier_route){.delay = pacer->route.delay, .deviation = FIRST_DEVIATION};
        pacer->retry_time = now + RETRY_DELAY;
    }
    pacer->schedule.period = 0;
    *out = (struct crier_pace){0};
    return true;
}
