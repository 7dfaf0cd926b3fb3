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

static int compare_handles(const struct task *a, const struct task *b)
{
    return COMPARE(a->handle, b->handle);
}

static int compare_names(const struct task *a, const struct task *b)
{
    int order = strcmp(a->desc.name, b->desc.name);
    return order != 0 ? order : compare_handles(a, b);
}

TREE_FUNCTIONS(by_handle, compare_handles)
TREE_FUNCTIONS(by_name, compare_names)

struct task *crier_task_find(crier_scheduler *scheduler, crier_handle handle)
{
    return RB_FIND(by_handle, &scheduler->handles, &(struct task){.handle = handle});
}

static struct task *oldest_named(crier_scheduler *scheduler, const char *name)
{
    struct task *task = RB_NFIND(by_name, &scheduler->names, &(struct task){.desc.name = name});
    return task != NULL && strcmp(task->desc.name, name) == 0 ? task : NULL;
}

static void enrol(struct task *task)
{
    crier_scheduler *scheduler = task->scheduler;
    scheduler->task_count++;
    TAILQ_INIT(&task->waiters);
    RB_INSERT(by_handle, &scheduler->handles, task);
    if (task->desc.name != NULL)
        RB_INSERT(by_name, &scheduler->names, task);
    if (task->parent != NULL) {
        LIST_INSERT_HEAD(&task->parent->children, task, in_parent);
        task->parent->holds++;
        task->depth = task->parent->depth + 1;
    }
    crier_task_wake(task, 0);
}

int crier_task_new(struct task **out, crier_scheduler *scheduler, const crier_co_desc *desc)
{
    if (desc->run == NULL)
        return CRIER_EINVAL;
    if (scheduler->is_closing)
        return CRIER_ECLOSED;
    struct task *parent = desc->parent != 0 ? crier_task_find(scheduler, desc->parent) : NULL;
    if (desc->parent != 0 && parent == NULL)
        return CRIER_ENOTFOUND;
    if (parent != NULL && parent->depth == MAX_DEPTH)
        return CRIER_EFULL;

    size_t name_size = desc->name != NULL ? strlen(desc->name) + 1 : 0;
    struct task *task;
    if (crier_scheduler_reserve(scheduler) < 0 ||
        (task = malloc(sizeof(*task) + name_size)) == NULL)
        return CRIER_ENOMEM;
    *task = (struct task){
        .desc = *desc,
        .slot = NO_SLOT,
        .parent = parent,
        .scheduler = scheduler,
        .handle = ++scheduler->last_handle,
        .holds = 1,
    };
    if (desc->name != NULL)
        task->desc.name = memcpy(task + 1, desc->name, name_size);
    enrol(task);
    *out = task;
    return 0;
}

void crier_task_release(struct task *task)
{
    while (task != NULL && --task->holds == 0) {
        struct task *parent = task->parent;
        if (task->desc.cleanup != NULL) {
            task->scheduler->busy++;
            task->desc.cleanup(task->desc.locals);
            task->scheduler->busy--;
        }
        crier_mail_free(task->mail);
        free(task);
        task = parent;
    }
}

/* Runs no hook, so nothing can meddle half way. */
static void withdraw(struct task *task)
{
    task->has_ended = true;
    task->scheduler->task_count--;
    crier_task_suspend(task, NULL, CRIER_FOREVER);
    crier_mail_unsubscribe(task);
    RB_REMOVE(by_handle, &task->scheduler->handles, task);
    if (task->desc.name != NULL)
        RB_REMOVE(by_name, &task->scheduler->names, task);
    if (task->parent != NULL)
        LIST_REMOVE(task, in_parent);
}

void crier_task_end(struct task *task, int result)
{
    if (task->has_ended)
        return;
    if (task == task->scheduler->resumed)
        task->holds++; /* For the walk, which takes none itself so as not to fetch the task. */
    withdraw(task);
    while (!TAILQ_EMPTY(&task->waiters))
        crier_task_wake(TAILQ_FIRST(&task->waiters), result);
    while (!LIST_EMPTY(&task->children))
        crier_task_end(LIST_FIRST(&task->children), CRIER_ECLOSED);
    crier_task_release(task);
}

crier_handle crier_co_start(crier_scheduler *scheduler, const crier_co_desc *desc)
{
    struct task *task;
    int rc = crier_task_new(&task, scheduler, desc);
    if (rc < 0)
        return rc;
    crier_handle handle = task->handle; /* Its first step may be its last. */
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

int crier_co_stop(crier_scheduler *scheduler, crier_handle handle)
{
    struct task *task = crier_task_find(scheduler, handle);
    if (task == NULL)
        return 0;
    crier_task_end(task, CRIER_ECLOSED);
    return 1;
}

int crier_co_stop_named(crier_scheduler *scheduler, const char *name)
{
    if (name == NULL)
        return CRIER_EINVAL;
    /* A clean-up hook may start another of this name. Stopping those too might never end. */
    crier_handle newest = scheduler->last_handle;
    int count = 0;
    for (struct task *task;
         (task = oldest_named(scheduler, name)) != NULL && task->handle <= newest;)
        count += crier_co_stop(scheduler, task->handle);
    return count;
}

bool crier_co_is_running(crier_scheduler *scheduler, crier_handle handle)
{
    return crier_task_find(scheduler, handle) != NULL;
}
