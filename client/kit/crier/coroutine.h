/*
 * coroutine.h - functions that wait, without threads. See crier-kit(3).
 *
 *     static int blink(crier_co *co, void *locals)
 *     {
 *         struct lamp *lamp = locals;
 *         CRIER_BEGIN(co);
 *         for (lamp->count = 0; lamp->count < 6; lamp->count++) {
 *             lamp->is_on = !lamp->is_on;
 *             CRIER_WAIT_SECONDS(co, 0.5);
 *         }
 *         CRIER_END(co);
 *     }
 *
 * A wait returns from the function, and the next call jumps back to it. So whatever must outlast
 * a wait belongs in `locals`; a line holds one wait at most; and no wait stands in a `switch`.
 */
#ifndef CRIER_COROUTINE_H
#define CRIER_COROUTINE_H

#include <crier/crier.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct crier_scheduler crier_scheduler;
typedef struct crier_co crier_co;
typedef struct crier_generator crier_generator;

/*
 * It may also end by `return`, with 0 or a negative result for whoever waits for it.
 * `co` is valid during the call only: what lasts is crier_co_handle().
 */
typedef int crier_co_fn(crier_co *co, void *locals);

/* All but `run` may be zero. */
typedef struct crier_co_desc {
    crier_co_fn *run;
    void *locals;        /* The caller's, and must last until the coroutine has ended. */
    const char *name;    /* Copied. Several coroutines may share one. */
    crier_handle parent; /* It ends when its parent does, for whatever reason. */
    /* Called once when it has ended or was stopped, after its children's. May free `locals`. */
    void (*cleanup)(void *locals);
} crier_co_desc;

/* ---- The scheduler. A crier_loop has one, and drives it. ---- */

/* `client` serves waits for messages, and must outlive the scheduler. It may be NULL. */
CRIER_API int crier_scheduler_new(crier_scheduler **out, crier *client);

/* Stop every coroutine. Accepts NULL. Not to be called from a coroutine or a clean-up hook. */
CRIER_API void crier_scheduler_free(crier_scheduler *scheduler);

/*
 * Call both once a frame. They are apart so that a coroutine which is started between them, and
 * yields, resumes in the next frame rather than this. From a coroutine they give CRIER_EBUSY.
 */
CRIER_API int crier_scheduler_begin_frame(crier_scheduler *scheduler, double dt);
CRIER_API int crier_scheduler_resume(crier_scheduler *scheduler);

/* ---- Starting and stopping, from anywhere ---- */

/*
 * Run a coroutine now, up to its first wait. Returns its handle, which is never used twice; or
 * CRIER_ENOTFOUND if the parent has ended, CRIER_EFULL below 256 ancestors, CRIER_ENOMEM.
 * Restarting first stops those with the same name.
 */
CRIER_API crier_handle crier_co_start(crier_scheduler *scheduler, const crier_co_desc *desc);
CRIER_API crier_handle crier_co_restart(crier_scheduler *scheduler, const crier_co_desc *desc);

/*
 * Stop a coroutine and its children. Returns how many had that handle or name: a stale one is
 * harmless. One that is executing goes on to its next wait, and is cleaned up there.
 */
CRIER_API int crier_co_stop(crier_scheduler *scheduler, crier_handle handle);
CRIER_API int crier_co_stop_named(crier_scheduler *scheduler, const char *name);

CRIER_API bool crier_co_is_running(crier_scheduler *scheduler, crier_handle handle);

/* ---- Inside a coroutine ---- */

#define CRIER_BEGIN(co)           \
    switch (crier_co_point(co)) { \
    case 0:
#define CRIER_END(co) \
    }                 \
    return 0

/* Resume in the next frame. */
#define CRIER_YIELD(co) CRIER_SUSPEND_IF_(true)

#define CRIER_WAIT_SECONDS(co, seconds) CRIER_SUSPEND_IF_(crier_co_await_time(co, seconds))

/* The condition is tested now, and then once a frame. */
#define CRIER_WAIT_UNTIL(co, condition) \
    while (!(condition))                \
    CRIER_YIELD(co)

/* Wait for another coroutine to end; or start a child, and wait for that. */
#define CRIER_WAIT_FOR(co, handle) CRIER_SUSPEND_IF_(crier_co_await_end(co, handle))
#define CRIER_CALL(co, run, locals) CRIER_SUSPEND_IF_(crier_co_await_call(co, run, locals))

/*
 * Wait for a message, for `timeout` or CRIER_FOREVER. The first wait on a pattern subscribes, and
 * from then on an inbox keeps up to 64 messages between waits. A coroutine has 16 at most.
 */
#define CRIER_WAIT_MESSAGE(co, pattern, timeout) \
    CRIER_SUSPEND_IF_(crier_co_await_message(co, pattern, timeout))

/*
 * How the last wait went: 0, CRIER_ETIMEDOUT, what the awaited coroutine returned, CRIER_ECLOSED
 * if that was stopped, or why the wait could not begin.
 */
CRIER_API int crier_co_result(const crier_co *co);

/* What the last wait for a message got, or NULL. It lasts until the next such wait. */
CRIER_API const crier_message *crier_co_message(const crier_co *co);

/* How many messages it has missed because an inbox was full, or memory short. */
CRIER_API uint64_t crier_co_dropped(const crier_co *co);

CRIER_API crier_handle crier_co_handle(const crier_co *co);
CRIER_API crier_scheduler *crier_co_scheduler(const crier_co *co); /* NULL in a generator. */
CRIER_API float crier_co_dt(const crier_co *co);                   /* The length of this frame. */

/* ---- Generators: coroutines that run only when asked for an item ---- */

#define CRIER_YIELD_ITEM(co, item) CRIER_SUSPEND_IF_(crier_co_offer(co, item))

CRIER_API int crier_generator_new(crier_generator **out, crier_co_fn *run, void *locals);
CRIER_API void crier_generator_free(crier_generator *generator); /* Accepts NULL. */

/* Run it to its next yield. False once it has ended. *item is NULL then, or for a plain yield. */
CRIER_API bool crier_generator_next(const void **item, crier_generator *generator);

/* ---- Behind the macros. True: return a positive number, to be the next crier_co_point(). ---- */

CRIER_API int crier_co_point(const crier_co *co);
CRIER_API bool crier_co_await_time(crier_co *co, double seconds);
CRIER_API bool crier_co_await_end(crier_co *co, crier_handle handle);
CRIER_API bool crier_co_await_call(crier_co *co, crier_co_fn *run, void *locals);
CRIER_API bool crier_co_await_message(crier_co *co, const char *pattern, double timeout);
CRIER_API bool crier_co_offer(crier_co *co, const void *item);

#define CRIER_SUSPEND_IF_(must_wait) \
    do {                             \
        if (must_wait) {             \
            return __LINE__;         \
        case __LINE__:;              \
        }                            \
    } while (0)

#ifdef __cplusplus
}
#endif

#endif
