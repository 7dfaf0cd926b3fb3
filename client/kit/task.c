/*
 * task.c - the lifetime of a task: creating, finding, ending and freeing it.
 *
 * Ending and freeing are separate steps. A task that has ended cannot be found and never resumes.
 * But it is cleaned up only when neither it nor a descendant is executing, because a child's locals
 * are often inside its parent's, which the cleanup hook may free.
 */
#include "task.h"

#include <stdlib.h>
#include <string.h>

#include "mailbox.h"
#include "run_queue.h"
#include "task_tree.h"

enum {
    MAX_DEPTH = 256 /* This limits the recursion when a task ends together with its descendants. */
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

struct task *crier_task_find(crier_scheduler *scheduler, crier_handle handle)
{
    struct task *task =
        task_tree_search(scheduler, BY_HANDLE, compare_handles, &(struct task){.handle = handle});
    return task != NULL && task->handle == handle ? task : NULL;
}

static struct task *find_oldest_named(crier_scheduler *scheduler, const char *name)
{
    struct task *task =
        task_tree_search(scheduler, BY_NAME, compare_names, &(struct task){.desc.name = name});
    return task != NULL && strcmp(task->desc.name, name) == 0 ? task : NULL;
}

static void register_task(struct task *task)
{
    crier_scheduler *scheduler = task->scheduler;
    scheduler->task_count++;
    TAILQ_INIT(&task->waiters);
    task_tree_insert(task, BY_HANDLE, compare_handles);
    if (task->desc.name != NULL)
        task_tree_insert(task, BY_NAME, compare_names);
    if (task->parent != NULL) {
        LIST_INSERT_HEAD(&task->parent->children, task, in_parent);
        task->parent->references++;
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
    if (crier_run_queue_reserve(scheduler) < 0 ||
        (task = malloc(sizeof(*task) + name_size)) == NULL)
        return CRIER_ENOMEM;
    *task = (struct task){
        .desc = *desc,
        .slot = NO_SLOT,
        .parent = parent,
        .scheduler = scheduler,
        .handle = ++scheduler->last_handle,
        .references = 1,
    };
    if (desc->name != NULL)
        task->desc.name = memcpy(task + 1, desc->name, name_size);
    register_task(task);
    *out = task;
    return 0;
}

void crier_task_release(struct task *task)
{
    while (task != NULL && --task->references == 0) {
        struct task *parent = task->parent;
        if (task->desc.cleanup != NULL) {
            task->scheduler->busy++;
            task->desc.cleanup(task->desc.locals);
            task->scheduler->busy--;
        }
        crier_mailbox_free(task->mailbox);
        free(task);
        task = parent;
    }
}

/* This runs no hook, so user code never sees a task that is half removed. */
static void unregister_task(struct task *task)
{
    task->has_ended = true;
    task->scheduler->task_count--;
    crier_task_suspend(task, NULL, CRIER_FOREVER);
    crier_mailbox_unsubscribe(task);
    task_tree_remove(task, BY_HANDLE);
    if (task->desc.name != NULL)
        task_tree_remove(task, BY_NAME);
    if (task->parent != NULL)
        LIST_REMOVE(task, in_parent);
}

void crier_task_end(struct task *task, int result)
{
    if (task->has_ended)
        return;
    if (task == task->scheduler->resumed)
        /*
         * The scheduler takes no reference to the task that it resumes, to avoid a cache miss. So
         * take one on its behalf.
         */
        task->references++;
    unregister_task(task);
    while (!TAILQ_EMPTY(&task->waiters))
        crier_task_wake(TAILQ_FIRST(&task->waiters), result);
    /* Ending a child removes it from this list, which the static analyzer cannot see. */
    while (!LIST_EMPTY(&task->children)) {
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc) */
        crier_task_end(LIST_FIRST(&task->children), CRIER_ECLOSED);
    }
    crier_task_release(task);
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
    /* Skip tasks that a cleanup hook starts under the same name, or this loop might never end. */
    crier_handle newest = scheduler->last_handle;
    int count = 0;
    for (struct task *task;
         (task = find_oldest_named(scheduler, name)) != NULL && task->handle <= newest;)
        count += crier_co_stop(scheduler, task->handle);
    return count;
}

bool crier_co_is_running(crier_scheduler *scheduler, crier_handle handle)
{
    return crier_task_find(scheduler, handle) != NULL;
}
