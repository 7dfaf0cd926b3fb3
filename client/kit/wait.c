/*
 * wait.c - what a coroutine calls from inside.
 *
 * A wait that cannot begin is a plain yield with a negative result, so that a loop around it
 * cannot hang the frame.
 */
#include "scheduler.h"

#include <math.h>

int crier_co_point(const crier_co *co)
{
    return co->point;
}

int crier_co_result(const crier_co *co)
{
    return co->result;
}

crier_handle crier_co_handle(const crier_co *co)
{
    return co->handle;
}

crier_scheduler *crier_co_scheduler(const crier_co *co)
{
    return co->scheduler;
}

float crier_co_dt(const crier_co *co)
{
    return co->scheduler != NULL ? co->scheduler->dt : 0;
}

bool crier_co_may_wait(crier_co *co)
{
    co->result = co->scheduler == NULL ? CRIER_EINVAL : co->has_ended ? CRIER_ECLOSED : 0;
    return co->result == 0;
}

bool crier_co_await_time(crier_co *co, double seconds)
{
    if (crier_co_may_wait(co))
        crier_co_suspend(co, NULL, fmax(seconds, 0));
    return true;
}

bool crier_co_await_end(crier_co *co, crier_handle handle)
{
    if (!crier_co_may_wait(co))
        return true;
    if (handle < 0 || handle == co->handle) {
        co->result = handle < 0 ? (int)handle : CRIER_EINVAL; /* A start that failed, or itself. */
        return true;
    }
    crier_co *other = crier_co_find(co->scheduler, handle);
    if (other == NULL)
        return false;
    crier_co_suspend(co, &other->waiters, CRIER_FOREVER);
    return true;
}

bool crier_co_await_call(crier_co *co, crier_co_fn *run, void *locals)
{
    if (!crier_co_may_wait(co))
        return true;
    crier_co *child;
    crier_co_desc desc = {.run = run, .locals = locals, .parent = co->handle};
    co->result = crier_co_new(&child, co->scheduler, &desc);
    if (co->result < 0)
        return true;

    /* Wait first: a child that ends in its first step then wakes us, with its result. */
    crier_co_suspend(co, &child->waiters, CRIER_FOREVER);
    crier_co_step(child);
    return co->queue != &co->scheduler->running;
}
