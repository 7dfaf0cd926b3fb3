/*
 * run_queue.c - which tasks are ready to run, and when the others wake up.
 *
 * A coroutine may start, stop or wake any other while the scheduler iterates over the slots. So a
 * task that leaves the queue leaves a hole, and nothing moves. A task that wakes is appended, so it
 * still runs in the same frame.
 */
#include "run_queue.h"

#include <stdlib.h>

#include "clock.h"
#include "task_tree.h"

static int compare_times(const struct task *a, const struct task *b)
{
    int order = COMPARE(a->wake_at, b->wake_at);
    return order != 0 ? order : COMPARE(a->handle, b->handle);
}

/* We keep two slots for each task, so compacting a full array frees at least half of it. */
int crier_run_queue_reserve(crier_scheduler *scheduler)
{
    size_t needed = 2 * (scheduler->task_count + 1);
    if (scheduler->capacity >= needed)
        return 0;
    struct slot *slots = realloc(scheduler->slots, 2 * needed * sizeof(*slots));
    if (slots == NULL)
        return CRIER_ENOMEM;
    scheduler->slots = slots;
    scheduler->capacity = 2 * needed;
    scheduler->slots_changed = true;
    return 0;
}

void crier_run_queue_compact(crier_scheduler *scheduler)
{
    size_t kept = 0;
    size_t cursor = 0;
    for (size_t i = 0; i < scheduler->slot_count; i++) {
        struct slot slot = scheduler->slots[i];
        if (slot.task == NULL)
            continue;
        cursor += i < scheduler->cursor;
        slot.task->slot = kept;
        scheduler->slots[kept++] = slot;
    }
    scheduler->slot_count = kept;
    scheduler->hole_count = 0;
    scheduler->cursor = cursor;
}

void crier_task_suspend(struct task *task, struct task *awaited, double timeout)
{
    crier_scheduler *scheduler = task->scheduler;
    scheduler->slots_changed = true;
    if (task->slot != NO_SLOT) {
        scheduler->slots[task->slot].task = NULL;
        scheduler->hole_count++;
        task->slot = NO_SLOT;
    }

    if (task->awaited != NULL)
        TAILQ_REMOVE(&task->awaited->waiters, task, in_awaited);
    task->awaited = awaited;
    if (awaited != NULL)
        TAILQ_INSERT_TAIL(&awaited->waiters, task, in_awaited);

    if (task->has_timer)
        task_tree_remove(task, BY_WAKE_TIME);
    task->has_timer = timeout >= 0;
    task->wake_at = scheduler->now + timeout;
    if (task->has_timer)
        task_tree_insert(task, BY_WAKE_TIME, compare_times);
}

void crier_task_wake(struct task *task, int result)
{
    crier_scheduler *scheduler = task->scheduler;
    crier_task_suspend(task, NULL, CRIER_FOREVER); /* This cancels the task's current wait. */
    if (scheduler->slot_count == scheduler->capacity)
        crier_run_queue_compact(scheduler);
    task->result = result;
    task->slot = scheduler->slot_count++;
    scheduler->slots[task->slot] =
        (struct slot){task, task->desc.run, task->desc.locals, scheduler->frame, task->point};
}

void crier_run_queue_wake_due(crier_scheduler *scheduler)
{
    struct task *first;
    while ((first = task_tree_first(scheduler, BY_WAKE_TIME)) != NULL &&
           has_reached(scheduler->now, first->wake_at))
        /* The wait has already set the result for a timeout. */
        crier_task_wake(first, first->result);
}
