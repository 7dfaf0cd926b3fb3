/*
 * structs.h - the private data structures behind <crier/coroutine.h>.
 *
 * Each coroutine has a task. A task that is not waiting also has a slot in the run queue, which is
 * the one array that a frame iterates over. So a waiting coroutine costs nothing per frame. A
 * crier_co lasts for only one call of the coroutine's function.
 *
 * Each of these modules calls only those after it: wait.c (the waits), scheduler.c (running tasks),
 * task.c (their lifetime), mailbox.c (their messages) and run_queue.c (slots and timers).
 */
#ifndef CRIER_KIT_STRUCTS_H
#define CRIER_KIT_STRUCTS_H

#include "proto/queue.h"
#include "proto/tree.h"

#include <crier/coroutine.h>

#define NO_SLOT SIZE_MAX

/* The scheduler keeps its tasks in three trees. These are the orders of those trees. */
enum task_key {
    BY_HANDLE,
    BY_NAME,      /* Only a task that has a name is in this tree. */
    BY_WAKE_TIME, /* Only a task that has a timer is in this tree. */
    TASK_KEY_COUNT,
};

struct crier_co {
    int point;
    struct task *task; /* In a generator, `task` and `scheduler` are NULL. */
    crier_scheduler *scheduler;
    const void *item;
};

struct task {
    crier_scheduler *scheduler;
    crier_handle handle;
    crier_co_desc desc; /* desc.name points to the task's own copy. */
    /* Where the function resumes. While the task has a slot, the slot's copy is the current one. */
    int point;
    int result;
    int depth;
    /*
     * The task has one reference until it ends, one while it executes, and one for each child that
     * has not been freed.
     */
    int references;
    bool has_ended;
    bool has_timer;
    double wake_at;
    size_t slot;
    struct mailbox *mailbox; /* The first wait for a message creates the mailbox. */
    struct task *awaited;
    struct task *parent;
    TAILQ_HEAD(, task) waiters;
    TAILQ_ENTRY(task) in_awaited;
    LIST_HEAD(, task) children;
    LIST_ENTRY(task) in_parent;
    struct crier_tree_node nodes[TASK_KEY_COUNT];
};

/*
 * A slot has everything that a plain yield needs. Reading the task too would add a cache miss, and
 * make a frame several times slower.
 */
struct slot {
    struct task *task; /* NULL marks a hole, where a task has left the queue. */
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
    int busy; /* This is above 0 while a coroutine or a cleanup hook is on the C stack. */
    bool is_closing;
    crier_handle last_handle;
    size_t task_count;

    struct slot *slots; /* The run queue, in the order in which tasks resume. */
    size_t slot_count, hole_count, capacity;
    size_t cursor;        /* The next slot that this frame will visit. */
    bool slots_changed;   /* The slots have changed since the current coroutine was resumed. */
    struct task *resumed; /* The task that is being resumed. No reference is taken for it. */

    struct crier_tree trees[TASK_KEY_COUNT];
};

#endif
