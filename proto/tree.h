/*
 * tree.h - the balancing of a red-black tree whose nodes are members of the items.
 *
 * The tree knows no keys. Its user walks down from the root to find an item or a place for one, so
 * that the comparison is inlined. Nothing here allocates. A zeroed tree is empty.
 * We have our own because a game is built on systems that have no <sys/tree.h>.
 */
#ifndef CRIER_PROTO_TREE_H
#define CRIER_PROTO_TREE_H

#include <stdint.h>

enum crier_tree_side {
    CRIER_LEFT,
    CRIER_RIGHT,
};

struct crier_tree_node {
    struct crier_tree_node *children[2]; /* An enum crier_tree_side is the index. */
    uintptr_t parent_and_colour; /* The lowest bit of the parent's address is set for red. */
};

struct crier_tree {
    struct crier_tree_node *root;
};

/* Make `node` the child of `parent` on a side that is free. An empty tree takes a NULL parent. */
void crier_tree_insert(struct crier_tree *tree, struct crier_tree_node *node,
                       struct crier_tree_node *parent, enum crier_tree_side side);
void crier_tree_remove(struct crier_tree *tree, struct crier_tree_node *node);

/* Put `node` in the place of `old`, which leaves the tree. */
void crier_tree_replace(struct crier_tree *tree, const struct crier_tree_node *old,
                        struct crier_tree_node *node);

/* These return NULL where there is no such node. */
struct crier_tree_node *crier_tree_first(const struct crier_tree *tree);
struct crier_tree_node *crier_tree_next(struct crier_tree_node *node);

#endif
