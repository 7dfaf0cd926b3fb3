/*
 * timers.c - deadlines in order, in a red-black tree.
 */
#include "broker/base/timers.h"

#include "broker/base/container.h"

static struct timer *timer_of(struct crier_tree_node *links)
{
    return CONTAINER_OR_NULL(links, struct timer, links);
}

void timers_schedule(struct timers *timers, struct timer *timer, instant due)
{
    if (due == NEVER || (timer->due != 0 && timer->due <= due))
        return;
    timers_cancel(timers, timer);
    timer->due = due;

    /* Timers that are due together fire in the order in which they were set. */
    struct crier_tree_node *parent = NULL;
    enum crier_tree_side side = CRIER_LEFT;
    for (struct crier_tree_node *at = timers->tree.root; at != NULL; at = at->children[side]) {
        parent = at;
        side = due < timer_of(at)->due ? CRIER_LEFT : CRIER_RIGHT;
    }
    crier_tree_insert(&timers->tree, &timer->links, parent, side);
}

void timers_cancel(struct timers *timers, struct timer *timer)
{
    if (timer->due != 0)
        crier_tree_remove(&timers->tree, &timer->links);
    timer->due = 0;
}

instant timers_next(struct timers *timers)
{
    const struct timer *first = timer_of(crier_tree_first(&timers->tree));
    return first != NULL ? first->due : NEVER;
}

struct timer *timers_pop(struct timers *timers, instant now)
{
    struct timer *first = timer_of(crier_tree_first(&timers->tree));
    if (first == NULL || first->due > now)
        return NULL;
    timers_cancel(timers, first);
    return first;
}
