/*
 * scheduler.c - running coroutines: their first step, and one step in each frame.
 */
#include "scheduler.h"

#include <stdlib.h>

#include "clock.h"
#include "run_queue.h"
#include "task.h"
#include "task_tree.h"

int crier_scheduler_new(crier_scheduler **out, crier *client)
{
    crier_scheduler *scheduler = calloc(1, sizeof(*scheduler));
    if (scheduler == NULL)
        return CRIER_ENOMEM;
    scheduler->client = client;
    *out = scheduler;
    return 0;
}

void crier_scheduler_close(crier_scheduler *scheduler)
{
    scheduler->is_closing = true;
    for (struct task *task; (task = task_tree_first(scheduler, BY_HANDLE)) != NULL;)
        crier_co_stop(scheduler, task->handle);
}

void crier_scheduler_free(crier_scheduler *scheduler)
{
    if (scheduler == NULL)
        return;
    crier_scheduler_close(scheduler);
    free(scheduler->slots);
    free(scheduler);
}

/* Record that the task's function has returned `point`, and drop the caller's reference. */
static void finish_step(struct task *task, int point)
{
    crier_scheduler *scheduler = task->scheduler;
    task->point = point;
    if (task->slot != NO_SLOT) {
        scheduler->slots[task->slot].point = point;
        scheduler->slots[task->slot].due_frame = scheduler->frame + 1;
    }
    if (point <= 0)
        crier_task_end(task, point);
    crier_task_release(task);
}

void crier_task_begin(struct task *task)
{
    crier_scheduler *scheduler = task->scheduler;
    crier_co co = {.task = task, .scheduler = scheduler};
    scheduler->busy++;
    task->references++;
    finish_step(task, task->desc.run(&co, task->desc.locals));
    scheduler->busy--;
}

static void resume_slot(crier_scheduler *scheduler, struct slot *slot)
{
    struct task *task = slot->task;
    crier_co co = {.point = slot->point, .task = task, .scheduler = scheduler};
    scheduler->resumed = task;
    scheduler->slots_changed = false;
    int point = slot->run(&co, slot->locals);
    scheduler->resumed = NULL;

    if (point > 0 && !scheduler->slots_changed) {
        slot->point = point;
        return;
    }
    if (!task->has_ended)
        /* If the task has ended, crier_task_end() has taken this reference for us. */
        task->references++;
    finish_step(task, point);
}

int crier_scheduler_resume(crier_scheduler *scheduler)
{
    if (scheduler->busy > 0)
        return CRIER_EBUSY;
    if (scheduler->hole_count > scheduler->slot_count / 2)
        crier_run_queue_compact(scheduler);
    scheduler->busy++;
    for (scheduler->cursor = 0; scheduler->cursor < scheduler->slot_count;) {
        struct slot *slot = &scheduler->slots[scheduler->cursor++];
        if (slot->task != NULL && slot->due_frame <= scheduler->frame)
            resume_slot(scheduler, slot);
    }
    scheduler->busy--;
    return 0;
}

int crier_scheduler_begin_frame(crier_scheduler *scheduler, double dt)
{
    if (scheduler->busy > 0)
        return CRIER_EBUSY;
    if (!is_duration(dt))
        return CRIER_EINVAL;
    scheduler->frame++;
    scheduler->now += dt;
    scheduler->dt = (float)dt;
    crier_run_queue_wake_due(scheduler);
    return 0;
}

crier_handle crier_co_start(crier_scheduler *scheduler, const crier_co_desc *desc)
{
    struct task *task;
    int rc = crier_task_new(&task, scheduler, desc);
    if (rc < 0)
        return rc;
    crier_handle handle = task->handle; /* The task may end, and be freed, during its first step. */
    crier_task_begin(task);
    return handle;
}

crier_handle crier_co_restart(crier_scheduler *scheduler, const crier_co_desc *desc)
{
    if (desc->name == NULL || desc->run == NULL)
        return CRIER_EINVAL;
    crier_co_stop_named(scheduler, desc->name);
    return crier_co_start(scheduler, desc);
}
