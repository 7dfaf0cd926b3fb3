/*
 * clock.h - comparing times that were summed from frame lengths. Not installed.
 */
#ifndef CRIER_KIT_CLOCK_H
#define CRIER_KIT_CLOCK_H

#include <math.h>
#include <stdbool.h>

/* Such sums are inexact, and sixty sixtieths must count as a second: so allow a microsecond. */
static inline bool has_reached(double time, double goal)
{
    return time >= goal - 1e-6;
}

static inline bool is_duration(double seconds)
{
    return isfinite(seconds) && seconds >= 0;
}

#endif
