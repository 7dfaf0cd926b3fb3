/*
 * top.h - what crier top knows (trends.c), and how it shows that (screen.c).
 */
#ifndef CRIER_CLI_TOP_H
#define CRIER_CLI_TOP_H

#include "client/cli/listing.h"

enum {
    HISTORY = 20 /* Samples in a sparkline. */
};

/* The broker's answers at one moment. */
struct sample {
    struct listing broker, topics, clients;
    double taken_at;
};

/* The columns of the topics' table, in their order. All but the first are a trend's figures. */
enum figure {
    BY_NAME,
    SUBSCRIBERS,
    UNHEARD,
    BYTE_RATE,
    MESSAGE_RATE,
    FIGURE_COUNT,
};

struct trend {
    const msgpack_object *row; /* Of the sample's topics. */
    double figures[FIGURE_COUNT];
    float history[HISTORY]; /* Message rates, the newest last. */
};

struct trends {
    struct sample sample;
    struct trend *topics; /* One for each row of sample.topics, in the same order. */
    double dispatch_rate, delivery_rate, unheard_rate;
};

void sample_clear(struct sample *sample);

/* Take over a whole sample, leaving it empty. After a break in the samples, no rate is known. */
void trends_update(struct trends *trends, struct sample *sample, bool follows_last);
void trends_clear(struct trends *trends);

struct view {
    enum figure sort;
    bool reversed;
    int scroll;         /* Topics passed over. Drawing brings it back into range. */
    const char *notice; /* Why the figures are stale, or NULL. */
};

void screen_draw(struct view *view, const struct trends *trends);

#endif
