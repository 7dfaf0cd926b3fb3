/*
 * rng.h - seeded random numbers, the same on every machine: `struct rng rng = {seed};`.
 */
#ifndef CRIER_TESTS_RNG_H
#define CRIER_TESTS_RNG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct rng {
    uint64_t state;
};

/* This is SplitMix64, for which neighbouring seeds are as good as any. */
static inline uint64_t rng_next(struct rng *rng)
{
    uint64_t bits = rng->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

static inline size_t rng_below(struct rng *rng, size_t bound)
{
    return (size_t)(rng_next(rng) % bound);
}

/* The range includes both ends. */
static inline size_t rng_between(struct rng *rng, size_t low, size_t high)
{
    return low + rng_below(rng, high - low + 1);
}

/* Returns a real number from 0 up to `most`. */
static inline double rng_up_to(struct rng *rng, double most)
{
    return most * (double)rng_below(rng, 1 << 20) / (1 << 20);
}

static inline bool rng_one_in(struct rng *rng, size_t count)
{
    return rng_below(rng, count) == 0;
}

static inline void rng_fill(struct rng *rng, void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)rng_next(rng);
}

#endif
