/*
 * tree.c - the balancing of a red-black tree.
 *
 * Two rules bound the depth: no red node has a red child, and every path from the root down to a
 * missing child passes the same number of black nodes. A missing child counts as black.
 */
#include "proto/tree.h"

#include <stdbool.h>
#include <stddef.h>

enum colour {
    BLACK,
    RED,
};

static struct crier_tree_node *parent_of(const struct crier_tree_node *node)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the shared word saves 8 bytes in every node. */
    return (struct crier_tree_node *)(node->parent_and_colour & ~(uintptr_t)RED);
}

static enum colour colour_of(const struct crier_tree_node *node)
{
    return node != NULL && (node->parent_and_colour & RED) != 0 ? RED : BLACK;
}

static void set_colour(struct crier_tree_node *node, enum colour colour)
{
    node->parent_and_colour = (uintptr_t)parent_of(node) | (uintptr_t)colour;
}

static enum crier_tree_side opposite(enum crier_tree_side side)
{
    return side == CRIER_LEFT ? CRIER_RIGHT : CRIER_LEFT;
}

static enum crier_tree_side side_of(const struct crier_tree_node *child,
                                    const struct crier_tree_node *parent)
{
    return parent != NULL && parent->children[CRIER_RIGHT] == child ? CRIER_RIGHT : CRIER_LEFT;
}

/* With a NULL parent the child becomes the root. A NULL child leaves the place empty. */
static void attach(struct crier_tree *tree, struct crier_tree_node *child,
                   struct crier_tree_node *parent, enum crier_tree_side side)
{
    *(parent != NULL ? &parent->children[side] : &tree->root) = child;
    if (child != NULL)
        child->parent_and_colour = (uintptr_t)parent | (uintptr_t)colour_of(child);
}

static void replace(struct crier_tree *tree, const struct crier_tree_node *old,
                    struct crier_tree_node *substitute)
{
    struct crier_tree_node *parent = parent_of(old);
    attach(tree, substitute, parent, side_of(old, parent));
}

void crier_tree_replace(struct crier_tree *tree, const struct crier_tree_node *old,
                        struct crier_tree_node *node)
{
    *node = *old;
    replace(tree, old, node);
    attach(tree, old->children[CRIER_LEFT], node, CRIER_LEFT);
    attach(tree, old->children[CRIER_RIGHT], node, CRIER_RIGHT);
}

/* Lift the child on this side above `node`, keeping the order. Returns that child. */
static struct crier_tree_node *lift_child(struct crier_tree *tree, struct crier_tree_node *node,
                                          enum crier_tree_side side)
{
    struct crier_tree_node *child = node->children[side];
    replace(tree, node, child);
    attach(tree, child->children[opposite(side)], node, side);
    attach(tree, node, child, opposite(side));
    return child;
}

void crier_tree_insert(struct crier_tree *tree, struct crier_tree_node *node,
                       struct crier_tree_node *parent, enum crier_tree_side side)
{
    *node = (struct crier_tree_node){.parent_and_colour = RED};
    attach(tree, node, parent, side);

    /* The root is black, so a red parent has a parent of its own. */
    while (colour_of(parent = parent_of(node)) == RED) {
        struct crier_tree_node *grandparent = parent_of(parent);
        side = side_of(parent, grandparent);
        struct crier_tree_node *uncle = grandparent->children[opposite(side)];
        set_colour(grandparent, RED);
        if (colour_of(uncle) == BLACK) {
            if (side_of(node, parent) != side)
                lift_child(tree, parent, opposite(side));
            set_colour(lift_child(tree, grandparent, side), BLACK);
            break;
        }
        set_colour(parent, BLACK);
        set_colour(uncle, BLACK);
        node = grandparent;
    }
    set_colour(tree->root, BLACK);
}

/* The paths through this side of `parent` have lost one black node each. Give it back to them. */
static void restore_black_height(struct crier_tree *tree, struct crier_tree_node *parent,
                                 enum crier_tree_side side)
{
    while (parent != NULL) {
        enum crier_tree_side other = opposite(side);
        if (colour_of(parent->children[other]) == RED) {
            set_colour(lift_child(tree, parent, other), BLACK);
            set_colour(parent, RED);
        }
        struct crier_tree_node *sibling = parent->children[other];
        bool is_outer_red = colour_of(sibling->children[other]) == RED;
        if (is_outer_red || colour_of(sibling->children[side]) == RED) {
            if (!is_outer_red)
                sibling = lift_child(tree, sibling, side);
            set_colour(lift_child(tree, parent, other), colour_of(parent));
            set_colour(parent, BLACK);
            set_colour(sibling->children[other], BLACK);
            return;
        }
        set_colour(sibling, RED);
        if (colour_of(parent) == RED) {
            set_colour(parent, BLACK);
            return;
        }
        side = side_of(parent, parent_of(parent));
        parent = parent_of(parent);
    }
}

static struct crier_tree_node *leftmost(struct crier_tree_node *node)
{
    while (node != NULL && node->children[CRIER_LEFT] != NULL)
        node = node->children[CRIER_LEFT];
    return node;
}

/* Remove a node that has at most one child. Such a child is always red, and its parent black. */
static void unlink_node(struct crier_tree *tree, struct crier_tree_node *node)
{
    struct crier_tree_node *parent = parent_of(node);
    struct crier_tree_node *child = node->children[node->children[CRIER_LEFT] == NULL];
    enum crier_tree_side side = side_of(node, parent);
    attach(tree, child, parent, side);
    if (child != NULL)
        set_colour(child, BLACK);
    else if (colour_of(node) == BLACK)
        restore_black_height(tree, parent, side);
}

void crier_tree_remove(struct crier_tree *tree, struct crier_tree_node *node)
{
    if (node->children[CRIER_LEFT] == NULL || node->children[CRIER_RIGHT] == NULL) {
        unlink_node(tree, node);
        return;
    }
    /* The next node has no left child, so it is easy to remove. It then takes this one's place. */
    struct crier_tree_node *next = leftmost(node->children[CRIER_RIGHT]);
    unlink_node(tree, next);
    set_colour(next, colour_of(node));
    replace(tree, node, next);
    attach(tree, node->children[CRIER_LEFT], next, CRIER_LEFT);
    attach(tree, node->children[CRIER_RIGHT], next, CRIER_RIGHT);
}

struct crier_tree_node *crier_tree_first(const struct crier_tree *tree)
{
    return leftmost(tree->root);
}

struct crier_tree_node *crier_tree_next(struct crier_tree_node *node)
{
    if (node->children[CRIER_RIGHT] != NULL)
        return leftmost(node->children[CRIER_RIGHT]);
    while (side_of(node, parent_of(node)) == CRIER_RIGHT)
        node = parent_of(node);
    return parent_of(node);
}
