/*
 * candidates.h - walking the names of an index that a pattern might match, in order.
 *
 * The walk begins at the pattern's prefix and jumps over whole subtrees that a later level rules
 * out, so its cost follows the matches and not the index. The caller still tests each name.
 */
#ifndef CRIER_BROKER_CANDIDATES_H
#define CRIER_BROKER_CANDIDATES_H

#include "broker/core/index.h"

/* An empty pattern stands for every name. Each returns NULL at the end. */
struct index_node *first_candidate(const struct index *index, struct span pattern);
struct index_node *next_candidate(const struct index *index, struct index_node *node,
                                  struct span pattern);

/* The first one after `name`, which may be empty and need not be in the index. */
struct index_node *candidate_after(const struct index *index, struct span name,
                                   struct span pattern);

#endif
