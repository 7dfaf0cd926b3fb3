/*
 * animator.h - a table of states, and of transitions that parameters decide. See crier-kit(3).
 *
 * States and parameters are numbered by their place in their tables: name them with enums.
 */
#ifndef CRIER_ANIMATOR_H
#define CRIER_ANIMATOR_H

#include <crier/crier.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct crier_animator crier_animator;

#define CRIER_ANY_STATE (-1) /* As a transition's `from`: every state but its `to`. */
#define CRIER_TRIGGER_BIT(parameter) (UINT64_C(1) << (parameter))

typedef enum crier_parameter {
    CRIER_PARAMETER_FLOAT = 1,
    CRIER_PARAMETER_BOOL,
    CRIER_PARAMETER_TRIGGER, /* Stays set until a transition consumes it, or a state clears it. */
} crier_parameter;

typedef enum crier_test {
    CRIER_IF_ABOVE = 1, /* A float is more than `value`. */
    CRIER_IF_BELOW,
    CRIER_IF_TRUE,
    CRIER_IF_FALSE,
    CRIER_IF_TRIGGERED,
} crier_test;

/* One that is all zeros always holds. */
typedef struct crier_condition {
    crier_test test;
    int parameter;
    float value;
} crier_condition;

typedef struct crier_transition {
    int from;
    int to;
    crier_condition when[4]; /* All must hold. */
    float after;             /* And it must have been in `from` for this long. */
} crier_transition;

/* Any member may be zero. A hook may set parameters. */
typedef struct crier_animation {
    const char *name;
    void (*enter)(void *owner);
    void (*update)(void *owner, float dt);
    void (*exit)(void *owner);
    uint64_t clear_on_enter; /* CRIER_TRIGGER_BIT()s, cleared before the hook runs. */
    uint64_t clear_on_exit;
} crier_animation;

/* The three tables must outlive the animator. Many animators may share them. */
typedef struct crier_animator_desc {
    const crier_parameter *parameters; /* At most 64. */
    size_t parameter_count;
    const crier_animation *states; /* It begins in the first. */
    size_t state_count;
    const crier_transition *transitions; /* Of several that hold, the first is taken. */
    size_t transition_count;
} crier_animator_desc;

/* CRIER_EINVAL if a table names what is not there, or tests a parameter of another type. */
CRIER_API int crier_animator_new(crier_animator **out, const crier_animator_desc *desc,
                                 void *owner);

/* Runs no hook. Accepts NULL. Not to be called from a hook. */
CRIER_API void crier_animator_free(crier_animator *animator);

/* Enter the first state if this is the first call; take one transition at most; update. */
CRIER_API int crier_animator_update(crier_animator *animator, float dt);

CRIER_API int crier_animator_state(const crier_animator *animator);
CRIER_API float crier_animator_time(const crier_animator *animator); /* In this state. */

/* CRIER_ERANGE if there is no such parameter, CRIER_ETYPE if it has another type. */
CRIER_API int crier_animator_set_float(crier_animator *animator, int parameter, float value);
CRIER_API int crier_animator_set_bool(crier_animator *animator, int parameter, bool value);
CRIER_API int crier_animator_set_trigger(crier_animator *animator, int parameter, bool value);

/* A parameter's value: 1 or 0 for a bool or trigger, and 0 if there is none. */
CRIER_API float crier_animator_get(const crier_animator *animator, int parameter);

#ifdef __cplusplus
}
#endif

#endif
