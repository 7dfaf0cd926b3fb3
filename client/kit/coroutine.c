/*
 * coroutine.c - how long a coroutine lives: starting, finding, ending.
 *
 * Ending and freeing are two steps. A coroutine that has ended cannot be found and never resumes,
 * but it is cleaned up only when neither it nor a descendant is executing: a child's locals are
 * often inside its parent's, which the clean-up hook may free.
 */
#include "scheduler.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_DEPTH = 256 /* Ending a family recurses this deep. */
};

static int compare_handles(const crier_co *a, const crier_co *b)
{
    return COMPARE(a->handle, b->handle);
}

static int compare_names(const crier_co *a, const crier_co *b)
{
    int order = strcmp(a->name, b->name);
    return order != 0 ? order : compare_handles(a, b);
}

TREE_FUNCTIONS(by_handle, compare_handles)
TREE_FUNCTIONS(by_name, compare_names)

crier_co *crier_co_find(crier_scheduler *scheduler, crier_handle handle)
{
    return RB_FIND(by_handle, &scheduler->handles, &(crier_co){.handle = handle});
}

static crier_co *oldest_named(crier_scheduler *scheduler, const char *name)
{
    crier_co *co = RB_NFIND(by_name, &scheduler->names, &(crier_co){.name = name});
    return co != NULL && strcmp(co->name, name) == 0 ? co : NULL;
}

static void enrol(crier_co *co)
{
    crier_scheduler *scheduler = co->scheduler;
    TAILQ_INIT(&co->waiters);
    RB_INSERT(by_handle, &scheduler->handles, co);
    if (co->name != NULL)
        RB_INSERT(by_name, &scheduler->names, co);
    if (co->parent != NULL) {
        LIST_INSERT_HEAD(&co->parent->children, co, in_parent);
        co->parent->holds++;
        co->depth = co->parent->depth + 1;
    }
    crier_co_wake(co, 0);
}

int crier_co_new(crier_co **out, crier_scheduler *scheduler, const crier_co_desc *desc)
{
    if (desc->run == NULL)
        return CRIER_EINVAL;
    if (scheduler->is_closing)
        return CRIER_ECLOSED;
    crier_co *parent = desc->parent != 0 ? crier_co_find(scheduler, desc->parent) : NULL;
    if (desc->parent != 0 && parent == NULL)
        return CRIER_ENOTFOUND;
    if (parent != NULL && parent->depth == MAX_DEPTH)
        return CRIER_EFULL;

    size_t name_size = desc->name != NULL ? strlen(desc->name) + 1 : 0;
    crier_co *co = malloc(sizeof(*co) + name_size);
    if (co == NULL)
        return CRIER_ENOMEM;
    *co = (crier_co){
        .run = desc->run,
        .locals = desc->locals,
        .name = desc->name != NULL ? memcpy(co + 1, desc->name, name_size) : NULL,
        .cleanup = desc->cleanup,
        .parent = parent,
        .scheduler = scheduler,
        .handle = ++scheduler->last_handle,
        .holds = 1,
    };
    enrol(co);
    *out = co;
    return 0;
}

void crier_co_release(crier_co *co)
{
    while (co != NULL && --co->holds == 0) {
        crier_co *parent = co->parent;
        if (co->cleanup != NULL) {
            co->scheduler->busy++;
            co->cleanup(co->locals);
            co->scheduler->busy--;
        }
        crier_mail_free(co->mail);
        free(co);
        co = parent;
    }
}

/* Runs no hook, so nothing can meddle half way. */
static void withdraw(crier_co *co)
{
    co->has_ended = true;
    crier_co_suspend(co, NULL, CRIER_FOREVER);
    crier_mail_unsubscribe(co);
    RB_REMOVE(by_handle, &co->scheduler->handles, co);
    if (co->name != NULL)
        RB_REMOVE(by_name, &co->scheduler->names, co);
    if (co->parent != NULL)
        LIST_REMOVE(co, in_parent);
}

void crier_co_end(crier_co *co, int result)
{
    if (co->has_ended)
        return;
    withdraw(co);
    while (!TAILQ_EMPTY(&co->waiters))
        crier_co_wake(TAILQ_FIRST(&co->waiters), result);
    while (!LIST_EMPTY(&co->children))
        crier_co_end(LIST_FIRST(&co->children), CRIER_ECLOSED);
    crier_co_release(co);
}

crier_handle crier_co_start(crier_scheduler *scheduler, const crier_co_desc *desc)
{
    crier_co *co;
    int rc = crier_co_new(&co, scheduler, desc);
    if (rc < 0)
        return rc;
    crier_handle handle = co->handle; /* Its first step may be its last. */
    crier_co_step(co);
    return handle;
}

crier_handle crier_co_restart(crier_scheduler *scheduler, const crier_co_desc *desc)
{
    if (desc->name == NULL || desc->run == NULL)
        return CRIER_EINVAL;
    crier_co_stop_named(scheduler, desc->name);
    return crier_co_start(scheduler, desc);
}

int crier_co_stop(crier_scheduler *scheduler, crier_handle handle)
{
    crier_co *co = crier_co_find(scheduler, handle);
    if (co == NULL)
        return 0;
    crier_co_end(co, CRIER_ECLOSED);
    return 1;
}

int crier_co_stop_named(crier_scheduler *scheduler, const char *name)
{
    if (name == NULL)
        return CRIER_EINVAL;
    /* A clean-up hook may start another of this name. Stopping those too might never end. */
    crier_handle newest = scheduler->last_handle;
    int count = 0;
    for (crier_co *co; (co = oldest_named(scheduler, name)) != NULL && co->handle <= newest;)
        count += crier_co_stop(scheduler, co->handle);
    return count;
}

bool crier_co_is_running(crier_scheduler *scheduler, crier_handle handle)
{
    return crier_co_find(scheduler, handle) != NULL;
}
