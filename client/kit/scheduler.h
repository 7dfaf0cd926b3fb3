/*
 * scheduler.h - what the files behind <crier/coroutine.h> share. Not installed.
 *
 * A coroutine is a task. While it is not waiting it also has a slot, in the one array that a frame
 * walks; so one that waits costs a frame nothing. A crier_co is only one call's view of a task.
 */
#ifndef CRIER_KIT_SCHEDULER_H
#define CRIER_KIT_SCHEDULER_H

#include <crier/coroutine.h>

#include <bsd/sys/tree.h>
#include <sys/queue.h>

#define NO_SLOT SIZE_MAX

struct crier_co {
    int point;
    struct task *task; /* NULL in a generator, like the scheduler. */
    crier_scheduler *scheduler;
    const void *item;
};

struct task {
    crier_scheduler *scheduler;
    crier_handle handle;
    crier_co_desc desc; /* With our own copy of the name. */
    int point;          /* While it has a slot, that has the true one. */
    int result;
    int depth;
    int holds; /* One until it ends, one while it executes, one for each child not yet freed. */
    bool has_ended;
    bool is_timed;
    double wake_at;
    size_t slot;
    struct mail *mail; /* Made by the first wait for a message. */
    struct task *awaited;
    struct task *parent;
    TAILQ_HEAD(, task) waiters;
    TAILQ_ENTRY(task) in_awaited;
    LIST_HEAD(, task) children;
    LIST_ENTRY(task) in_parent;
    RB_ENTRY(task) by_handle, by_name, by_time;
};

/* All that a plain yield needs. Fetching the task as well makes a frame several times slower. */
struct slot {
    struct task *task; /* NULL: a hole. */
    crier_co_fn *run;
    void *locals;
    uint64_t due_frame;
    int point;
};

struct crier_scheduler {
    crier *client;
    uint64_t frame;
    double now;
    float dt;
    int busy; /* Above 0 while a coroutine or a clean-up hook is on the C stack. */
    bool is_closing;
    crier_handle last_handle;
    size_t task_count;

    struct slot *slots; /* In the order of resuming. */
    size_t slot_count, hole_count, capacity;
    size_t cursor;        /* The next slot that this frame will visit. */
    bool has_changed;     /* The slots have, since the walk last looked. */
    struct task *resumed; /* What the walk is executing, without a hold. */

    RB_HEAD(by_handle, task) handles;
    RB_HEAD(by_name, task) names;
    RB_HEAD(by_time, task) timers;
};

#define TREE_FUNCTIONS(name, compare) \
    RB_GENERATE_INTERNAL(name, task, name, compare, __attribute__((unused)) static)

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* ---- scheduler.c: when a task runs ---- */

/* Stop every coroutine, and refuse new ones. */
void crier_scheduler_close(crier_scheduler *scheduler);

/* Make room for one more task, so that waking it can never fail. */
int crier_scheduler_reserve(crier_scheduler *scheduler);

/* The first step of a new task, which may be its last. */
void crier_task_begin(struct task *task);

/* Until it is woken, `awaited` (if not NULL) ends, or `timeout` (if not negative) runs out. */
void crier_task_suspend(struct task *task, struct task *awaited, double timeout);
void crier_task_wake(struct task *task, int result);

/* ---- coroutine.c: how long it lives ---- */

int crier_task_new(struct task **out, crier_scheduler *scheduler, const crier_co_desc *desc);
struct task *crier_task_find(crier_scheduler *scheduler, crier_handle handle);
void crier_task_end(struct task *task, int result);
void crier_task_release(struct task *task);

/* ---- wait.c: the task that is to wait; NULL for a generator, or for one that was stopped ---- */

struct task *crier_co_waiter(crier_co *co);

/* ---- mail.c ---- */

void crier_mail_unsubscribe(struct task *task);
void crier_mail_free(struct mail *mail);

#endif
