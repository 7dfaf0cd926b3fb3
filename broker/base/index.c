/*
 * index.c - a map in the byte order of its names, as a red-black tree.
 */
#include "broker/base/index.h"

static struct index_node *node_of(struct crier_tree_node *links)
{
    return CONTAINER_OR_NULL(links, struct index_node, links);
}

void index_replace(struct index *index, struct index_node *old, struct index_node *node)
{
    crier_tree_replace(&index->tree, &old->links, &node->links);
}

struct index_node *index_add(struct index *index, struct index_node *node, struct span name)
{
    struct crier_tree_node *parent = NULL;
    enum crier_tree_side side = CRIER_LEFT;
    node->name = name;
    for (struct crier_tree_node *at = index->tree.root; at != NULL;) {
        int order = span_compare(name, node_of(at)->name);
        if (order == 0) {
            index_replace(index, node_of(at), node);
            return node_of(at);
        }
        parent = at;
        /* With a branch, unlike children[side], the processor fetches the next node meanwhile. */
        if (order < 0) {
            side = CRIER_LEFT;
            at = at->children[CRIER_LEFT];
        } else {
            side = CRIER_RIGHT;
            at = at->children[CRIER_RIGHT];
        }
    }
    crier_tree_insert(&index->tree, &node->links, parent, side);
    return NULL;
}

void index_remove(struct index *index, struct index_node *node)
{
    crier_tree_remove(&index->tree, &node->links);
}

struct index_node *index_find(const struct index *index, struct span name)
{
    struct index_node *node = index_at_or_after(index, name);
    return node != NULL && span_equal(node->name, name) ? node : NULL;
}

struct index_node *index_first(const struct index *index)
{
    return node_of(crier_tree_first(&index->tree));
}

struct index_node *index_at_or_after(const struct index *index, struct span name)
{
    struct crier_tree_node *at = index->tree.root, *after = NULL;
    while (at != NULL) {
        int order = span_compare(name, node_of(at)->name);
        if (order == 0)
            return node_of(at);
        if (order < 0) {
            after = at;
            at = at->children[CRIER_LEFT];
        } else {
            at = at->children[CRIER_RIGHT];
        }
    }
    return node_of(after);
}

struct index_node *index_after(const struct index *index, struct span name)
{
    struct index_node *node = index_at_or_after(index, name);
    return node != NULL && span_equal(node->name, name) ? index_next(node) : node;
}

struct index_node *index_next(struct index_node *node)
{
    return node_of(crier_tree_next(&node->links));
}

struct index_node *index_remove_first(struct index *index)
{
    struct index_node *node = index_first(index);
    if (node != NULL)
        index_remove(index, node);
    return node;
}
