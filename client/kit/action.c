/*
 * action.c - the action manager. Its array is in starting order, and therefore sorted by handle.
 *
 * A finished action is only marked, and is removed after the pass. A hook may start another action
 * and so reallocate the array, which is why a pass uses indexes instead of pointers.
 */
#include <crier/action.h>

#include <stdlib.h>

struct job {
    crier_handle handle;
    const crier_action *action; /* This is NULL once the action has completed or was cancelled. */
    crier_done_fn *on_done;
    void *owner;
};

struct crier_actions {
    struct job *jobs;
    size_t count;
    size_t capacity;
    crier_handle last_handle;
    bool is_busy;
};

int crier_actions_new(crier_actions **out)
{
    crier_actions *actions = calloc(1, sizeof(*actions));
    if (actions == NULL)
        return CRIER_ENOMEM;
    *out = actions;
    return 0;
}

void crier_actions_free(crier_actions *actions)
{
    if (actions != NULL)
        free(actions->jobs);
    free(actions);
}

crier_handle crier_actions_start(crier_actions *actions, const crier_action *action,
                                 crier_done_fn *on_done, void *owner)
{
    if (action == NULL)
        return CRIER_EINVAL;
    if (actions->count == actions->capacity) {
        size_t capacity = actions->capacity * 2 + 16;
        struct job *jobs = realloc(actions->jobs, capacity * sizeof(*jobs));
        if (jobs == NULL)
            return CRIER_ENOMEM;
        actions->jobs = jobs;
        actions->capacity = capacity;
    }
    actions->jobs[actions->count++] = (struct job){++actions->last_handle, action, on_done, owner};
    return actions->last_handle;
}

static int compare_to_job(const void *key, const void *element)
{
    crier_handle handle = *(const crier_handle *)key;
    const struct job *job = element;
    return (handle > job->handle) - (handle < job->handle);
}

int crier_actions_cancel(crier_actions *actions, crier_handle handle)
{
    if (actions->count == 0)
        return 0;
    struct job *job = bsearch(&handle, actions->jobs, actions->count, sizeof(*job), compare_to_job);
    if (job == NULL || job->action == NULL)
        return 0;
    job->action = NULL;
    return 1;
}

static void run_job(crier_actions *actions, size_t index, bool is_fixed, float dt)
{
    struct job job = actions->jobs[index];
    if (job.action == NULL)
        return;
    int (*hook)(void *, float) = is_fixed ? job.action->fixed_update : job.action->update;
    int result = hook != NULL ? hook(job.owner, dt) : CRIER_GO_ON;
    if (result == CRIER_GO_ON || actions->jobs[index].action == NULL)
        return;
    actions->jobs[index].action = NULL;
    if (job.on_done != NULL)
        job.on_done(job.action, result, job.owner);
}

static int run_pass(crier_actions *actions, bool is_fixed, float dt)
{
    if (actions->is_busy)
        return CRIER_EBUSY;
    actions->is_busy = true;
    for (size_t i = 0, count = actions->count; i < count; i++)
        run_job(actions, i, is_fixed, dt);
    actions->is_busy = false;

    size_t kept = 0;
    for (size_t i = 0; i < actions->count; i++)
        if (actions->jobs[i].action != NULL)
            actions->jobs[kept++] = actions->jobs[i];
    actions->count = kept;
    return 0;
}

int crier_actions_update(crier_actions *actions, float dt)
{
    return run_pass(actions, false, dt);
}

int crier_actions_fixed_update(crier_actions *actions, float dt)
{
    return run_pass(actions, true, dt);
}
