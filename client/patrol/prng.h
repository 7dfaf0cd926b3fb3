/*
 * prng.h - repeatable random numbers.
 *
 * This is the formula of POSIX's erand48(), which Windows lacks. A seed gives the same numbers on
 * every system.
 */
#ifndef PATROL_PRNG_H
#define PATROL_PRNG_H

#include <stdint.h>
#include <stdlib.h>

struct prng {
    uint64_t state; /* Only the low 48 bits are used. */
};

/* Each `use` of a seed gets its own sequence, so drawing from one never affects another. */
static inline struct prng prng_seed(uint64_t seed, unsigned use)
{
    /* Mix the seed first: the formula is linear, so similar seeds would give similar numbers. */
    const uint64_t golden = 0x9e3779b97f4a7c15;
    uint64_t bits = (seed + 1) * golden;
    bits = (bits ^ (bits >> 32) ^ use) * golden;
    bits = (bits ^ (bits >> 32)) * golden;
    return (struct prng){bits >> 16};
}

/* Returns a number from 0 up to, but not including, 1. */
static inline double prng_next(struct prng *prng)
{
    const uint64_t modulus = UINT64_C(1) << 48;
    prng->state = (prng->state * 0x5deece66d + 0xb) % modulus;
    return (double)prng->state / (double)modulus;
}

static inline float prng_between(struct prng *prng, float low, float high)
{
    return low + (high - low) * (float)prng_next(prng);
}

static inline int prng_below(struct prng *prng, int count)
{
    return (int)(prng_next(prng) * count);
}

#endif
