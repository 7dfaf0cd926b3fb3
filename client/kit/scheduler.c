/*
 * scheduler.c - when coroutines run: the slots of a frame, and the timers.
 *
 * Any coroutine may start, stop or wake any other in the middle of the walk. One that leaves
 * leaves a hole; one that is woken joins the end, and so still runs in the same frame.
 */
#include "scheduler.h"

#include <stdlib.h>

#include "clock.h"

static int compare_times(const struct task *a, const struct task *b)
{
    int order = COMPARE(a->wake_at, b->wake_at);
    return order != 0 ? order : COMPARE(a->handle, b->handle);
}

TREE_FUNCTIONS(by_time, compare_times)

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
    while (!RB_EMPTY(&scheduler->handles))
        crier_co_stop(scheduler, RB_ROOT(&scheduler->handles)->handle);
}

void crier_scheduler_free(crier_scheduler *scheduler)
{
    if (scheduler == NULL)
        return;
    crier_scheduler_close(scheduler);
    free(scheduler->slots);
    free(scheduler);
}

/* ---- Slots ---- */

/* With two slots for each task, an array that is full is at least half holes. */
int crier_scheduler_reserve(crier_scheduler *scheduler)
{
    size_t needed = 2 * (scheduler->task_count + 1);
    if (scheduler->capacity >= needed)
        return 0;
    struct slot *slots = reallocarray(scheduler->slots, 2 * needed, sizeof(*slots));
    if (slots == NULL)
        return CRIER_ENOMEM;
    scheduler->slots = slots;
    scheduler->capacity = 2 * needed;
    scheduler->has_changed = true;
    return 0;
}

static void close_holes(crier_scheduler *scheduler)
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
    scheduler->has_changed = true;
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

    if (task->is_timed)
        RB_REMOVE(by_time, &scheduler->timers, task);
    task->is_timed = timeout >= 0;
    task->wake_at = scheduler->now + timeout;
    if (task->is_timed)
        RB_INSERT(by_time, &scheduler->timers, task);
}

void crier_task_wake(struct task *task, int result)
{
    crier_scheduler *scheduler = task->scheduler;
    crier_task_suspend(task, NULL, CRIER_FOREVER); /* Out of whatever it was waiting in. */
    if (scheduler->slot_count == scheduler->capacity)
        close_holes(scheduler);
    task->result = result;
    task->slot = scheduler->slot_count++;
    scheduler->slots[task->slot] =
        (struct slot){task, task->desc.run, task->desc.locals, scheduler->frame, task->point};
}

/* ---- Running ---- */

/* A task that we hold has returned `point`. */
static void settle(struct task *task, int point)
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
    task->holds++;
    settle(task, task->desc.run(&co, task->desc.locals));
    scheduler->busy--;
}

static void resume(crier_scheduler *scheduler, struct slot *slot)
{
    struct task *task = slot->task;
    crier_co co = {.point = slot->point, .task = task, .scheduler = scheduler};
    scheduler->resumed = task;
    scheduler->has_changed = false;
    int point = slot->run(&co, slot->locals);
    scheduler->resumed = NULL;

    if (point > 0 && !scheduler->has_changed) {
        slot->point = point;
        return;
    }
    if (!task->has_ended)
        task->holds++; /* Otherwise crier_task_end() has taken it for us. */
    settle(task, point);
}

int crier_scheduler_resume(crier_scheduler *scheduler)
{
    if (scheduler->busy > 0)
        return CRIER_EBUSY;
    if (scheduler->hole_count > scheduler->slot_count / 2)
        close_holes(scheduler);
    scheduler->busy++;
    for (scheduler->cursor = 0; scheduler->cursor < scheduler->slot_count;) {
        struct slot *slot = &scheduler->slots[scheduler->cursor++];
        if (slot->task != NULL && slot->due_frame <= scheduler->frame)
            resume(scheduler, slot);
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

    struct task *first;
    while ((first = RB_MIN(by_time, &scheduler->timers)) != NULL &&
           has_reached(scheduler->now, first->wake_at))
        crier_task_wake(first, first->result); /* The wait said what its time-out means. */
    return 0;
}
