/*
 * histogram.h - durations, counted to within 1%. A zeroed histogram is empty.
 */
#ifndef CRIER_BENCH_HISTOGRAM_H
#define CRIER_BENCH_HISTOGRAM_H

#include <stdint.h>

enum {
    HISTOGRAM_BITS = 8, /* How many leading bits of a duration tell its bucket. */
};

struct histogram {
    uint64_t buckets[64 << HISTOGRAM_BITS];
    uint64_t count;
    int64_t longest;
};

void histogram_add(struct histogram *histogram, int64_t duration, uint64_t count);

/* The duration that `share` of them, from 0 to 1, stayed within. */
double histogram_quantile(const struct histogram *histogram, double share);

#endif
