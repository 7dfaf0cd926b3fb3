/*
 * scheduler.h - what the files behind <crier/coroutine.h> share. Not installed.
 *
 * A frame walks the `running` queue alone, so a coroutine that waits costs it nothing.
 */
#ifndef CRIER_KIT_SCHEDULER_H
#define CRIER_KIT_SCHEDULER_H

#include <crier/coroutine.h>

#include <bsd/sys/tree.h>
#include <sys/queue.h>

TAILQ_HEAD(co_queue, crier_co);

struct crier_co {
    /* All that a plain yield touches comes first, to share a cache line. */
    TAILQ_ENTRY(crier_co) in_queue;
    crier_co_fn *run;
    void *locals;
    uint64_t due_frame; /* In `running`, it is passed over until this frame. */
    int point;
    int holds; /* One until it ends, one while it executes, one for each child not yet freed. */
    bool has_ended;

    bool is_timed;
    int result;
    int depth;
    crier_scheduler *scheduler;
    crier_handle handle;
    const char *name;
    void (*cleanup)(void *locals);
    const void *item;
    struct mail *mail; /* Made by the first wait for a message. */
    double wake_at;
    struct co_queue *queue; /* `running`, another's `waiters`, or NULL. */
    struct co_queue waiters;
    crier_co *parent;
    LIST_HEAD(, crier_co) children;
    LIST_ENTRY(crier_co) in_parent;
    RB_ENTRY(crier_co) by_handle, by_name, by_time;
};

struct crier_scheduler {
    crier *client;
    uint64_t frame;
    double now;
    float dt;
    crier_handle last_handle;
    int busy; /* How many coroutines and clean-up hooks are on the C stack. */
    bool is_closing;
    struct co_queue running;
    crier_co *visited; /* How far this frame has come in `running`; NULL before the first. */
    RB_HEAD(by_handle, crier_co) handles;
    RB_HEAD(by_name, crier_co) names;
    RB_HEAD(by_time, crier_co) timers;
};

#define TREE_FUNCTIONS(name, compare) \
    RB_GENERATE_INTERNAL(name, crier_co, name, compare, __attribute__((unused)) static)

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Stop every coroutine, and refuse new ones. */
void crier_scheduler_close(crier_scheduler *scheduler);

/* scheduler.c: when a coroutine runs. A negative `timeout` is none; `queue` may be NULL. */
void crier_co_step(crier_co *co);
void crier_co_suspend(crier_co *co, struct co_queue *queue, double timeout);
void crier_co_wake(crier_co *co, int result);

/* coroutine.c: how long it lives. A new one is in the `running` queue, and has not run yet. */
int crier_co_new(crier_co **out, crier_scheduler *scheduler, const crier_co_desc *desc);
crier_co *crier_co_find(crier_scheduler *scheduler, crier_handle handle);
void crier_co_end(crier_co *co, int result);
void crier_co_release(crier_co *co);

/* wait.c: false, with the reason as its result, for a generator or one that was stopped. */
bool crier_co_may_wait(crier_co *co);

/* mail.c */
void crier_mail_unsubscribe(crier_co *co);
void crier_mail_free(struct mail *mail);

#endif
