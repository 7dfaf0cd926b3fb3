/*
 * patterns.h - which patterns match a topic, at a cost that those that do not match add nothing to.
 *
 * A pattern with no wildcard is one entry in a hash table; the others are a tree of levels.
 */
#ifndef CRIER_LIB_PATTERNS_H
#define CRIER_LIB_PATTERNS_H

#include "client/lib/table.h"
#include "proto/span.h"

struct crier_subscription;

struct crier_pattern_node {
    struct crier_subscription *subscription; /* Of the pattern that ends here, or NULL. */
    struct crier_pattern_node *parent;
    struct crier_pattern_node *named;    /* A table of the children that are no wildcard. */
    struct crier_pattern_node *any_one;  /* + */
    struct crier_pattern_node *any_rest; /* # */
    UT_hash_handle hh;                   /* Followed by the name. */
};

struct crier_patterns {
    struct crier_pattern_node exact, wild; /* Roots. */
    uint64_t seed;                         /* Patterns often hold names that strangers chose. */
};

/* The node where a valid pattern ends, made if need be; NULL if memory is short. */
struct crier_pattern_node *crier_patterns_add(struct crier_patterns *patterns, struct span pattern);

/* Take the node's subscription away, and free the nodes that then lead to none. */
void crier_patterns_remove(struct crier_pattern_node *at);

struct crier_subscription *crier_patterns_find(struct crier_patterns *patterns,
                                               struct span pattern);

typedef void crier_pattern_visitor(const struct crier_subscription *subscription, void *context);

/* Visit each subscription that matches the topic, once. */
void crier_patterns_match(const struct crier_patterns *patterns, struct span topic,
                          crier_pattern_visitor *visit, void *context);

#endif
