/*
 * interpolate.h - ways from one value to another, for floats and cglm's vectors. See crier-kit(3).
 *
 * Those that Unity has too behave as it documents them; so angles are degrees.
 */
#ifndef CRIER_INTERPOLATE_H
#define CRIER_INTERPOLATE_H

#include <cglm/types-struct.h>
#include <crier/crier.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `from` at t = 0 and `to` at t = 1. Only the unclamped ones go beyond. */
CRIER_API float crier_lerp(float from, float to, float t);
CRIER_API float crier_lerp_unclamped(float from, float to, float t);
CRIER_API vec3s crier_vec3_lerp(vec3s from, vec3s to, float t);
CRIER_API vec3s crier_vec3_lerp_unclamped(vec3s from, vec3s to, float t);

/*
 * Turn the direction evenly and interpolate the length; t is clamped. Opposite vectors turn about
 * the axis nearest to y, so that a figure which turns round stays upright.
 */
CRIER_API vec3s crier_vec3_slerp(vec3s from, vec3s to, float t);

/* `t` wrapped into 0..length, a negative one too. */
CRIER_API float crier_repeat(float t, float length);

/*
 * One step of a spring that nears `target` in about `smooth_time` and never overshoots it.
 * *velocity starts at 0 and is kept between calls. `max_speed` may be INFINITY. A `dt` of 0
 * changes nothing. The angle goes the short way round.
 */
CRIER_API float crier_smooth_damp(float current, float target, float *velocity, float smooth_time,
                                  float max_speed, float dt);
CRIER_API float crier_smooth_damp_angle(float current, float target, float *velocity,
                                        float smooth_time, float max_speed, float dt);
CRIER_API vec3s crier_vec3_smooth_damp(vec3s current, vec3s target, vec3s *velocity,
                                       float smooth_time, float max_speed, float dt);

/* Curves from 0 to 1, to bend a lerp's t with; t is clamped. */
CRIER_API float crier_quicken(float t, float power);
CRIER_API float crier_ease_in_out(float t);

/* Map two axes of -1..1 onto the unit disc, so that a diagonal is no longer than a side. */
CRIER_API vec2s crier_square_to_circle(vec2s square);

#ifdef __cplusplus
}
#endif

#endif
