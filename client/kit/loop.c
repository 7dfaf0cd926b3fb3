/*
 * loop.c - the frame loop and its modules.
 *
 * A destroyed module stays in the list until the loop is freed. That prevents it from being created
 * again, and lets any hook destroy any module while we iterate over the list.
 */
#include <crier/loop.h>

#include <stdlib.h>

#include "clock.h"
#include "scheduler.h"

static const double MAX_FRAME_TIME = 0.25;
static const double MAX_RATE = 10000;

enum lifecycle {
    CREATED,
    STARTED,
    DESTROYED,
};

struct instance {
    TAILQ_ENTRY(instance) in_loop;
    const crier_module *module;
    enum lifecycle state;
    _Alignas(2 * sizeof(void *)) char self[]; /* This is how malloc() aligns. */
};

/* An accumulator turns arbitrary amounts of time into steps of a fixed length. */
struct accumulator {
    double step;
    double pending;
};

struct crier_loop {
    crier_scheduler *scheduler; /* The scheduler also holds the client. */
    void *owner;
    TAILQ_HEAD(instances, instance) instances;
    struct accumulator frames;
    struct accumulator fixed;
    double poll_budget;
    enum lifecycle state;
    bool is_busy;
};

int crier_loop_new(crier_loop **out, crier *client, void *owner)
{
    crier_loop *loop = calloc(1, sizeof(*loop));
    if (loop == NULL || crier_scheduler_new(&loop->scheduler, client) < 0) {
        free(loop);
        return CRIER_ENOMEM;
    }
    loop->owner = owner;
    TAILQ_INIT(&loop->instances);
    crier_loop_set_rates(loop, 60, 50);
    crier_loop_set_poll_budget(loop, 0.002);
    *out = loop;
    return 0;
}

static void reverse_instances(crier_loop *loop)
{
    for (struct instance *next = TAILQ_FIRST(&loop->instances), *each; (each = next) != NULL;) {
        next = TAILQ_NEXT(each, in_loop);
        TAILQ_REMOVE(&loop->instances, each, in_loop);
        TAILQ_INSERT_HEAD(&loop->instances, each, in_loop);
    }
}

void crier_loop_free(crier_loop *loop)
{
    if (loop == NULL)
        return;
    loop->state = DESTROYED;
    loop->is_busy = true;
    /* Stop the coroutines first, because their locals may be inside a module. */
    crier_scheduler_close(loop->scheduler);

    reverse_instances(loop);
    struct instance *instance;
    TAILQ_FOREACH (instance, &loop->instances, in_loop)
        crier_loop_destroy(loop, instance->module);
    for (struct instance *next = TAILQ_FIRST(&loop->instances); (instance = next) != NULL;) {
        next = TAILQ_NEXT(instance, in_loop);
        free(instance);
    }
    crier_scheduler_free(loop->scheduler);
    free(loop);
}

void *crier_loop_owner(const crier_loop *loop)
{
    return loop->owner;
}

crier_scheduler *crier_loop_scheduler(const crier_loop *loop)
{
    return loop->scheduler;
}

int crier_loop_set_rates(crier_loop *loop, double frames, double fixed_updates)
{
    if (!(frames >= 1 && frames <= MAX_RATE && fixed_updates >= 1 && fixed_updates <= MAX_RATE))
        return CRIER_EINVAL;
    loop->frames = (struct accumulator){.step = 1 / frames};
    loop->fixed = (struct accumulator){.step = 1 / fixed_updates};
    return 0;
}

void crier_loop_set_poll_budget(crier_loop *loop, double budget)
{
    loop->poll_budget = budget;
}

/* ---- Modules ---- */

static struct instance *find_instance(const crier_loop *loop, const crier_module *module)
{
    struct instance *instance = TAILQ_FIRST(&loop->instances);
    while (instance != NULL && instance->module != module)
        instance = TAILQ_NEXT(instance, in_loop);
    return instance;
}

static void insert_in_order(crier_loop *loop, struct instance *instance)
{
    struct instance *later = TAILQ_FIRST(&loop->instances);
    while (later != NULL && later->module->order <= instance->module->order)
        later = TAILQ_NEXT(later, in_loop);
    if (later != NULL)
        TAILQ_INSERT_BEFORE(later, instance, in_loop);
    else
        TAILQ_INSERT_TAIL(&loop->instances, instance, in_loop);
}

static int start_instance(crier_loop *loop, struct instance *instance)
{
    instance->state = STARTED;
    int rc = instance->module->start != NULL ? instance->module->start(loop, instance->self) : 0;
    if (rc >= 0)
        return 0;
    instance->state = DESTROYED;
    return rc;
}

int crier_loop_add(crier_loop *loop, const crier_module *module)
{
    struct instance *instance = find_instance(loop, module);
    if (instance != NULL)
        return instance->state == DESTROYED ? CRIER_ECLOSED : 0;
    if (loop->state == DESTROYED)
        return CRIER_ECLOSED;

    if (module->size > PTRDIFF_MAX ||
        (instance = calloc(1, sizeof(*instance) + module->size)) == NULL)
        return CRIER_ENOMEM;
    instance->module = module;
    insert_in_order(loop, instance);
    return loop->state == STARTED ? start_instance(loop, instance) : 0;
}

void *crier_loop_get(crier_loop *loop, const crier_module *module)
{
    return crier_loop_add(loop, module) == 0 ? find_instance(loop, module)->self : NULL;
}

int crier_loop_destroy(crier_loop *loop, const crier_module *module)
{
    struct instance *instance = find_instance(loop, module);
    if (instance == NULL || instance->state == DESTROYED)
        return 0;
    bool was_started = instance->state == STARTED;
    instance->state = DESTROYED;
    if (was_started && module->stop != NULL)
        module->stop(loop, instance->self);
    return 1;
}

/* ---- Running ---- */

int crier_loop_start(crier_loop *loop)
{
    if (loop->is_busy)
        return CRIER_EBUSY;
    if (loop->state == STARTED)
        return 0;
    loop->state = STARTED;
    loop->is_busy = true;
    int rc = 0;
    struct instance *instance;
    TAILQ_FOREACH (instance, &loop->instances, in_loop) {
        if (instance->state == CREATED && (rc = start_instance(loop, instance)) < 0) {
            loop->state = CREATED; /* A later call starts the remaining modules. */
            break;
        }
    }
    loop->is_busy = false;
    return rc;
}

static bool take_step(struct accumulator *accumulator)
{
    if (!has_reached(accumulator->pending, accumulator->step))
        return false;
    accumulator->pending -= accumulator->step;
    return true;
}

enum phase {
    FIXED_UPDATE,
    UPDATE,
    LATE_UPDATE,
};

static void run_phase(crier_loop *loop, enum phase phase, double dt)
{
    struct instance *instance;
    TAILQ_FOREACH (instance, &loop->instances, in_loop) {
        const crier_module *module = instance->module;
        void (*hooks[])(crier_loop *, void *, float) = {module->fixed_update, module->update,
                                                        module->late_update};
        if (instance->state == STARTED && hooks[phase] != NULL)
            hooks[phase](loop, instance->self, (float)dt);
    }
}

static int poll_client(crier_loop *loop)
{
    crier_scheduler *scheduler = loop->scheduler;
    int rc = scheduler->client != NULL ? crier_poll(scheduler->client, loop->poll_budget) : 0;
    if (rc == CRIER_ECLOSED)
        scheduler->client = NULL;
    return rc < 0 ? rc : 0;
}

int crier_loop_frame(crier_loop *loop, double dt)
{
    if (!is_duration(dt))
        return CRIER_EINVAL;
    dt = fmin(dt, fmax(MAX_FRAME_TIME, loop->frames.step));
    int rc = crier_loop_start(loop);
    if (rc == 0)
        rc = crier_scheduler_begin_frame(loop->scheduler, dt);
    if (rc < 0)
        return rc;

    loop->is_busy = true;
    rc = poll_client(loop);
    for (loop->fixed.pending += dt; take_step(&loop->fixed);)
        run_phase(loop, FIXED_UPDATE, loop->fixed.step);
    run_phase(loop, UPDATE, dt);
    crier_scheduler_resume(loop->scheduler);
    run_phase(loop, LATE_UPDATE, dt);
    loop->is_busy = false;
    return rc;
}

int crier_loop_advance(crier_loop *loop, double elapsed)
{
    if (loop->is_busy)
        return CRIER_EBUSY;
    if (!is_duration(elapsed))
        return CRIER_EINVAL;
    int count = 0;
    loop->frames.pending += fmin(elapsed, fmax(MAX_FRAME_TIME, loop->frames.step));
    for (; take_step(&loop->frames); count++) {
        int rc = crier_loop_frame(loop, loop->frames.step);
        if (rc < 0)
            return rc;
    }
    return count;
}

double crier_loop_timeout(const crier_loop *loop)
{
    return fmax(loop->frames.step - loop->frames.pending, 0);
}

float crier_loop_fixed_phase(const crier_loop *loop)
{
    return (float)fmin(fmax(loop->fixed.pending / loop->fixed.step, 0), 1);
}

void crier_loop_reset_phase(crier_loop *loop)
{
    loop->fixed.pending = 0;
}
