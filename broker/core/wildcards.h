/*
 * wildcards.h - the patterns that have a wildcard, as a tree with a branch for each level.
 *
 * Matching a topic follows at most two branches a level (its own and "+"), so what does not match
 * costs nothing. A zeroed tree is empty.
 */
#ifndef CRIER_BROKER_WILDCARDS_H
#define CRIER_BROKER_WILDCARDS_H

#include "broker/core/subscription.h"
#include "broker/core/table.h"

struct branch {
    struct branch *parent;
    struct branch *plus, *rest; /* The children "+" and "#"; the named ones are in the table. */
    struct audience audience;   /* Of the pattern that ends here. */
    uint32_t children;
    uint16_t level_size;
    uint8_t level[];
};

struct wildcards {
    struct branch *root;
    struct table named; /* By parent and level. */
    uint64_t seed;
};

/* The audience of this pattern, made if it has none; or NULL if memory is short. */
struct audience *wildcards_open(struct wildcards *tree, struct span pattern);

/* Drop the pattern's branches if its audience is empty. */
void wildcards_prune(struct wildcards *tree, struct span pattern);

/* Visit the audience of every pattern that matches. */
void wildcards_match(const struct wildcards *tree, struct span topic,
                     void (*visit)(const struct audience *audience, void *context), void *context);

#endif
