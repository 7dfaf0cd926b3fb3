/*
 * scheduler.c - when coroutines run: the queue of a frame, and the timers.
 *
 * Any coroutine may stop or wake any other, so the walk keeps its place in `visited`, which
 * leaving the queue repairs. One that is woken joins the tail, and so runs in the same frame.
 */
#include "scheduler.h"

#include <stdlib.h>

#include "clock.h"

static int compare_times(const crier_co *a, const crier_co *b)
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
    TAILQ_INIT(&scheduler->running);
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
    if (scheduler != NULL)
        crier_scheduler_close(scheduler);
    free(scheduler);
}

void crier_co_suspend(crier_co *co, struct co_queue *queue, double timeout)
{
    crier_scheduler *scheduler = co->scheduler;
    if (scheduler->visited == co)
        scheduler->visited = TAILQ_PREV(co, co_queue, in_queue);
    if (co->queue != NULL)
        TAILQ_REMOVE(co->queue, co, in_queue);
    co->queue = queue;
    if (queue != NULL)
        TAILQ_INSERT_TAIL(queue, co, in_queue);

    if (co->is_timed)
        RB_REMOVE(by_time, &scheduler->timers, co);
    co->is_timed = timeout >= 0;
    co->wake_at = scheduler->now + timeout;
    if (co->is_timed)
        RB_INSERT(by_time, &scheduler->timers, co);
}

void crier_co_wake(crier_co *co, int result)
{
    crier_co_suspend(co, &co->scheduler->running, CRIER_FOREVER);
    co->due_frame = co->scheduler->frame;
    co->result = result;
}

static inline void step(crier_scheduler *scheduler, crier_co *co)
{
    co->holds++;
    int point = co->run(co, co->locals);
    co->point = point;
    co->due_frame = scheduler->frame + 1;
    if (point <= 0)
        crier_co_end(co, point);
    if (co->has_ended)
        crier_co_release(co);
    else
        co->holds--;
}

void crier_co_step(crier_co *co)
{
    crier_scheduler *scheduler = co->scheduler;
    scheduler->busy++;
    step(scheduler, co);
    scheduler->busy--;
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

    crier_co *first;
    while ((first = RB_MIN(by_time, &scheduler->timers)) != NULL &&
           has_reached(scheduler->now, first->wake_at))
        crier_co_wake(first, first->result); /* The wait said what its time-out means. */
    return 0;
}

static crier_co *next_to_visit(const crier_scheduler *scheduler)
{
    const crier_co *visited = scheduler->visited;
    return visited != NULL ? TAILQ_NEXT(visited, in_queue) : TAILQ_FIRST(&scheduler->running);
}

int crier_scheduler_resume(crier_scheduler *scheduler)
{
    if (scheduler->busy > 0)
        return CRIER_EBUSY;
    scheduler->busy++;
    for (crier_co *co; (co = next_to_visit(scheduler)) != NULL;) {
        scheduler->visited = co;
        if (co->due_frame <= scheduler->frame)
            step(scheduler, co);
    }
    scheduler->visited = NULL;
    scheduler->busy--;
    return 0;
}
