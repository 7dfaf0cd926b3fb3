/*
 * wildcards.c - the patterns that have a wildcard, as a tree with a branch for each level.
 */
#include "broker/core/wildcards.h"

#include "proto/topic.h"

#include <stdlib.h>

struct edge {
    const struct branch *parent;
    struct span level;
};

static struct span level_of(const struct branch *branch)
{
    return (struct span){branch->level, branch->level_size};
}

static uint64_t hash_of(const struct wildcards *tree, struct edge edge)
{
    return table_hash(edge.level, tree->seed ^ (uintptr_t)edge.parent);
}

static bool is_at(const void *item, const void *key)
{
    const struct branch *branch = item;
    const struct edge *edge = key;
    return branch->parent == edge->parent && span_equal(level_of(branch), edge->level);
}

/* Where the parent keeps this child, or NULL for a named one. */
static struct branch **wildcard_slot(struct branch *parent, struct span level)
{
    if (span_is(level, "+"))
        return &parent->plus;
    return span_is(level, "#") ? &parent->rest : NULL;
}

static struct branch *named_child(const struct wildcards *tree, struct edge edge)
{
    return table_find(&tree->named, hash_of(tree, edge), is_at, &edge);
}

static struct branch *child(const struct wildcards *tree, struct branch *parent, struct span level)
{
    struct branch **slot = wildcard_slot(parent, level);
    return slot != NULL ? *slot : named_child(tree, (struct edge){parent, level});
}

static struct branch *add_child(struct wildcards *tree, struct branch *parent, struct span level)
{
    struct branch *branch = calloc(1, sizeof(*branch) + level.size);
    if (branch == NULL)
        return NULL;
    branch->parent = parent;
    branch->level_size = (uint16_t)span_copy(branch->level, level).size;

    struct branch **slot = wildcard_slot(parent, level);
    if (slot != NULL) {
        *slot = branch;
    } else if (!table_add(&tree->named, hash_of(tree, (struct edge){parent, level}), branch)) {
        free(branch);
        return NULL;
    }
    parent->children++;
    return branch;
}

/* Free the branch and its ancestors, as far up as they lead to nothing else. */
static void prune(struct wildcards *tree, struct branch *branch)
{
    while (branch != NULL && branch->children == 0 && LIST_EMPTY(&branch->audience)) {
        struct branch *parent = branch->parent;
        if (parent != NULL) {
            struct edge edge = {parent, level_of(branch)};
            struct branch **slot = wildcard_slot(parent, edge.level);
            if (slot != NULL)
                *slot = NULL;
            else
                table_remove(&tree->named, hash_of(tree, edge), branch);
            parent->children--;
        } else {
            tree->root = NULL;
            table_free(&tree->named);
        }
        free(branch);
        branch = parent;
    }
}

struct audience *wildcards_open(struct wildcards *tree, struct span pattern)
{
    if (tree->root == NULL)
        tree->root = calloc(1, sizeof(*tree->root));
    struct branch *branch = tree->root;
    struct span level;
    while (branch != NULL && crier_take_level(&level, &pattern)) {
        struct branch *next = child(tree, branch, level);
        if (next == NULL)
            next = add_child(tree, branch, level);
        if (next == NULL)
            prune(tree, branch);
        branch = next;
    }
    return branch != NULL ? &branch->audience : NULL;
}

void wildcards_prune(struct wildcards *tree, struct span pattern)
{
    struct branch *branch = tree->root;
    struct span level;
    while (branch != NULL && crier_take_level(&level, &pattern))
        branch = child(tree, branch, level);
    prune(tree, branch);
}

struct search {
    const struct wildcards *tree;
    void (*visit)(const struct audience *audience, void *context);
    void *context;
};

/* Recurses once a level, and a topic has at most 513. */
static void descend(const struct search *search, const struct branch *branch, struct span rest,
                    bool wildcards_apply)
{
    if (branch == NULL)
        return;
    if (wildcards_apply && branch->rest != NULL)
        search->visit(&branch->rest->audience, search->context);

    struct span level;
    if (!crier_take_level(&level, &rest)) {
        search->visit(&branch->audience, search->context);
        return;
    }
    if (wildcards_apply)
        descend(search, branch->plus, rest, true);
    descend(search, named_child(search->tree, (struct edge){branch, level}), rest, true);
}

void wildcards_match(const struct wildcards *tree, struct span topic,
                     void (*visit)(const struct audience *audience, void *context), void *context)
{
    struct search search = {tree, visit, context};
    descend(&search, tree->root, topic, !crier_topic_is_reserved(topic));
}
