/*
 * trial.h - one run of one workload on one broker, in a process of its own.
 *
 * Nothing in a trial returns an error or frees memory: fail() ends the process, and the end of the
 * process stops its servers and closes its sockets. So no run inherits anything from another.
 */
#ifndef CRIER_BENCH_TRIAL_H
#define CRIER_BENCH_TRIAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

/* The servers write to this file. The copy from the last failed run is kept beside the table. */
#define LOG_FILE "servers.log"

enum {
    MAX_FIGURES = 8,
    MAX_POINTS = 16,
};

enum unit {
    UNIT_NANOSECONDS,
    UNIT_PER_SECOND,
    UNIT_PLAYERS,
    UNIT_BYTES,
    UNIT_SHARE, /* A share of one core. */
    UNIT_COUNT,
};

static inline bool more_is_better(enum unit unit)
{
    return unit == UNIT_PER_SECOND || unit == UNIT_PLAYERS;
}

struct figure {
    const char *name; /* This must be a literal, because another process reads it. */
    enum unit unit;
    double value;
};

/* One game of a search for the capacity. */
struct point {
    unsigned players;
    double age; /* This is the 99th percentile, in nanoseconds. */
};

struct outcome {
    struct figure figures[MAX_FIGURES];
    unsigned count;
    struct point points[MAX_POINTS];
    unsigned point_count;
    bool generator_bound;
    char failure[240]; /* If this is not empty, there are no figures. */
};

/* What the command line chose. */
extern struct settings {
    int64_t duration;
    unsigned repeats;
    unsigned in_flight; /* 0 means each workload's own window. */
    unsigned players;   /* 0 means a search for the capacity. */
    const char *crierd;
    const char *baseline; /* Another crierd to compare with, or NULL. */
    int generator_core, broker_core;
} settings;

/* Call `run` in a new process, in a new folder below the current one, and remove both. */
struct outcome trial_run(void (*run)(const void *), const void *argument);

void report(const char *name, enum unit unit, double value);
void report_point(unsigned players, double age);
void report_generator_bound(void);
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* These fail() rather than return an error. The memory is zeroed. */
void *allocate(size_t count, size_t size);
char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
void write_text_file(const char *path, char *text); /* Frees the text. */
void pin_to_core(int core);

static inline int64_t read_clock(clockid_t clock)
{
    struct timespec time;
    if (clock_gettime(clock, &time) != 0)
        fail("a server has ended");
    return time.tv_sec * SECOND + time.tv_nsec;
}

static inline int64_t now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

#endif
