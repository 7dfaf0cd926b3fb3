/*
 * action.h - jobs that last many frames, and hand over to the next. See crier-kit(3).
 */
#ifndef CRIER_ACTION_H
#define CRIER_ACTION_H

#include <crier/crier.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct crier_actions crier_actions;

#define CRIER_GO_ON 0

/*
 * Must outlive its use: make it a static constant. Either hook may be NULL. A hook returns
 * CRIER_GO_ON, or anything else to complete the action with that result.
 */
typedef struct crier_action {
    const char *name;
    int (*update)(void *owner, float dt);
    int (*fixed_update)(void *owner, float dt);
} crier_action;

/* Called at once when an action completes. It may start the next. */
typedef void crier_done_fn(const crier_action *action, int result, void *owner);

CRIER_API int crier_actions_new(crier_actions **out);

/* Cancel every action. Accepts NULL. Not to be called from a hook or a callback. */
CRIER_API void crier_actions_free(crier_actions *actions);

/* Returns a handle that is never used twice, or a negative code. `on_done` may be NULL. */
CRIER_API crier_handle crier_actions_start(crier_actions *actions, const crier_action *action,
                                           crier_done_fn *on_done, void *owner);

/* Drop an action without its callback. Returns 1, or 0 for a stale handle. */
CRIER_API int crier_actions_cancel(crier_actions *actions, crier_handle handle);

/*
 * Run that hook of each action, oldest first. One that is started meanwhile waits for the next
 * call. From a hook or a callback they give CRIER_EBUSY.
 */
CRIER_API int crier_actions_update(crier_actions *actions, float dt);
CRIER_API int crier_actions_fixed_update(crier_actions *actions, float dt);

#ifdef __cplusplus
}
#endif

#endif
