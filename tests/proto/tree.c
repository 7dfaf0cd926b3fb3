/*
 * tree.c - the red-black tree, against an array that says which keys are present.
 */
#include "proto/tree.h"
#include "tests/support/support.h"

enum {
    KEY_COUNT = 300
};

/* A node's key is its index. */
static struct crier_tree_node nodes[KEY_COUNT];

static void insert(struct crier_tree *tree, struct crier_tree_node *node)
{
    struct crier_tree_node *parent = NULL;
    enum crier_tree_side side = CRIER_LEFT;
    for (struct crier_tree_node *at = tree->root; at != NULL; at = at->children[side]) {
        parent = at;
        side = node < at ? CRIER_LEFT : CRIER_RIGHT;
    }
    crier_tree_insert(tree, node, parent, side);
}

static bool is_red(const struct crier_tree_node *node)
{
    return node == NULL ? false : node->parent_and_colour % 2 == 1;
}

/* Returns the number of black nodes on every path down from here. */
static int check_balance(const struct crier_tree_node *node, const struct crier_tree_node *parent)
{
    if (node == NULL)
        return 0;
    require(node->parent_and_colour - is_red(node) == (uintptr_t)parent, "a parent is wrong");
    require(!is_red(node) || (parent != NULL && !is_red(parent)), "a node must not be red");
    int height = check_balance(node->children[CRIER_LEFT], node);
    require(height == check_balance(node->children[CRIER_RIGHT], node), "two paths differ");
    return height + !is_red(node);
}

static void check_order(const struct crier_tree *tree, const bool is_present[KEY_COUNT])
{
    struct crier_tree_node *node = crier_tree_first(tree);
    for (size_t key = 0; key < KEY_COUNT; key++) {
        if (is_present[key]) {
            require(node == &nodes[key], "key %zu is not in its place", key);
            node = crier_tree_next(node);
        }
    }
    require(node == NULL, "the tree has a node too many");
}

TEST(a_replacement_takes_the_place_and_the_colour_of_any_node)
{
    struct crier_tree tree = {0};
    bool is_present[KEY_COUNT] = {false};
    for (size_t key = 0; key < KEY_COUNT; key += 2) {
        insert(&tree, &nodes[key]);
        is_present[key] = true;
    }
    for (size_t key = 0; key < KEY_COUNT; key += 2) {
        crier_tree_replace(&tree, &nodes[key], &nodes[key + 1]);
        is_present[key] = false;
        is_present[key + 1] = true;
        check_balance(tree.root, NULL);
        check_order(&tree, is_present);
    }
}

TEST(tree_stays_ordered_and_balanced_through_random_changes)
{
    struct rng rng = {1};
    struct crier_tree tree = {0};
    bool is_present[KEY_COUNT] = {false};
    for (size_t step = 0; step < 40000; step++) {
        /* Sweeps in order, which are the worst case without balancing, alternate with chance. */
        size_t key = step / 1000 % 2 == 0 ? step % KEY_COUNT : rng_below(&rng, KEY_COUNT);
        if (is_present[key])
            crier_tree_remove(&tree, &nodes[key]);
        else
            insert(&tree, &nodes[key]);
        is_present[key] = !is_present[key];
        check_balance(tree.root, NULL);
        check_order(&tree, is_present);
    }
}
