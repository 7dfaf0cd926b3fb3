/*
 * dice.h - chance that repeats. POSIX fixes erand48()'s formula, so a seed means the same anywhere.
 */
#ifndef PATROL_DICE_H
#define PATROL_DICE_H

#include <stdint.h>
#include <stdlib.h>

struct dice {
    unsigned short state[3];
};

/* Each `use` of a seed has dice of its own, so that one's throws never shift another's. */
static inline struct dice dice_make(uint64_t seed, unsigned use)
{
    /* The generator is linear: unmixed, neighbouring seeds would throw alike. */
    const uint64_t golden = 0x9e3779b97f4a7c15;
    uint64_t bits = (seed + 1) * golden;
    bits = (bits ^ (bits >> 32) ^ use) * golden;
    bits = (bits ^ (bits >> 32)) * golden;
    return (struct dice){{(uint16_t)(bits >> 16), (uint16_t)(bits >> 32), (uint16_t)(bits >> 48)}};
}

static inline float dice_between(struct dice *dice, float low, float high)
{
    return low + (high - low) * (float)erand48(dice->state);
}

static inline int dice_below(struct dice *dice, int count)
{
    return (int)(erand48(dice->state) * count);
}

#endif
