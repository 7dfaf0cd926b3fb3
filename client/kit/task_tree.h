/*
 * task_tree.h - the scheduler's ordered sets of tasks. A task has a node for each of them.
 */
#ifndef CRIER_KIT_TASK_TREE_H
#define CRIER_KIT_TASK_TREE_H

#include "structs.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Returns a number below, at or above 0, as `a` comes before, with or after `b`. */
typedef int task_order(const struct task *a, const struct task *b);

/* Returns the task that has this node in the tree `key`, or NULL if the node is NULL. */
static inline struct task *task_of(struct crier_tree_node *node, enum task_key key)
{
    return node != NULL ? (void *)((char *)(node - key) - offsetof(struct task, nodes)) : NULL;
}

static inline void task_tree_insert(struct task *task, enum task_key key, task_order *order)
{
    struct crier_tree *tree = &task->scheduler->trees[key];
    struct crier_tree_node *parent = NULL;
    enum crier_tree_side side = CRIER_LEFT;
    for (struct crier_tree_node *at = tree->root; at != NULL; at = at->children[side]) {
        parent = at;
        side = order(task, task_of(at, key)) < 0 ? CRIER_LEFT : CRIER_RIGHT;
    }
    crier_tree_insert(tree, &task->nodes[key], parent, side);
}

static inline void task_tree_remove(struct task *task, enum task_key key)
{
    crier_tree_remove(&task->scheduler->trees[key], &task->nodes[key]);
}

static inline struct task *task_tree_first(const crier_scheduler *scheduler, enum task_key key)
{
    return task_of(crier_tree_first(&scheduler->trees[key]), key);
}

/* Returns the first task that does not come before `sample`, or NULL. */
static inline struct task *task_tree_search(const crier_scheduler *scheduler, enum task_key key,
                                            task_order *order, const struct task *sample)
{
    struct task *found = NULL;
    for (struct crier_tree_node *at = scheduler->trees[key].root; at != NULL;) {
        bool is_before = order(task_of(at, key), sample) < 0;
        if (!is_before)
            found = task_of(at, key);
        at = at->children[is_before ? CRIER_RIGHT : CRIER_LEFT];
    }
    return found;
}

#endif
