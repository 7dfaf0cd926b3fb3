/*
 * index.h - a map that keeps its names in byte order. A zeroed index is empty.
 *
 * The order lets a listing or a replay continue after a name that has since been removed, and look
 * only at the topics under its pattern's prefix. The nodes are the caller's, so nothing can fail.
 */
#ifndef CRIER_BROKER_INDEX_H
#define CRIER_BROKER_INDEX_H

#include "broker/base/container.h"
#include "proto/span.h"
#include "proto/tree.h"

struct index_node {
    struct crier_tree_node links;
    struct span name;
};

struct index {
    struct crier_tree tree;
};

/*
 * The name must last as long as the node is in the index. Returns the node that had this name, and
 * is now out of the index; or NULL.
 */
struct index_node *index_add(struct index *index, struct index_node *node, struct span name);

/* Put `node` in the place of `old`, with no search. They must have the same name. */
void index_replace(struct index *index, struct index_node *old, struct index_node *node);

void index_remove(struct index *index, struct index_node *node);

/* These return NULL where there is no such node. */
struct index_node *index_find(const struct index *index, struct span name);
struct index_node *index_first(const struct index *index);
struct index_node *index_at_or_after(const struct index *index, struct span name);
struct index_node *index_after(const struct index *index, struct span name);
struct index_node *index_next(struct index_node *node);
struct index_node *index_remove_first(struct index *index);

#endif
