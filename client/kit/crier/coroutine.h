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
 * A wait returns from the function, and the next call jumps back to the wait. This has three
 * consequences: a variable that must survive a wait belongs in `locals`, a line may have only one
 * wait, and a wait cannot be inside a `switch`.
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
 * A coroutine's function. It may end early by returning 0 or a negative result, which goes to any
 * coroutine that waits for it. `co` is valid only during the call: keep crier_co_handle() instead.
 */
typedef int crier_co_fn(crier_co *co, void *locals);

/* Every member except `run` may be zero. */
typedef struct crier_co_desc {
    crier_co_fn *run;
    void *locals;        /* The caller owns this, and keeps it valid until the coroutine ends. */
    const char *name;    /* The name is copied. Several coroutines may share a name. */
    crier_handle parent; /* The coroutine ends when its parent ends, for any reason. */
    /*
     * This runs once, after the coroutine has ended or been stopped and its children have been
     * cleaned up. It may free `locals`.
     */
    void (*cleanup)(void *locals);
} crier_co_desc;

/* ---- The scheduler. A crier_loop creates and runs its own. ---- */

/* `client` is used to wait for messages, and must outlive the scheduler. It may be NULL. */
CRIER_API int crier_scheduler_new(crier_scheduler **out, crier *client);

/*
 * Stop every coroutine and free the scheduler. Accepts NULL. Do not call it from a coroutine or a
 * cleanup hook.
 */
CRIER_API void crier_scheduler_free(crier_scheduler *scheduler);

/*
 * Call both once a frame. They are separate so that a coroutine that starts between them and yields
 * resumes in the next frame, not in this one. From a coroutine, both return CRIER_EBUSY.
 */
CRIER_API int crier_scheduler_begin_frame(crier_scheduler *scheduler, double dt);
CRIER_API int crier_scheduler_resume(crier_scheduler *scheduler);

/* ---- Starting and stopping. These may be called from anywhere. ---- */

/*
 * Run a coroutine now, up to its first wait. Returns its handle, which is never reused. The errors
 * are CRIER_ENOTFOUND if the parent has ended, CRIER_EFULL for more than 256 ancestors, and
 * CRIER_ENOMEM. crier_co_restart() first stops all coroutines with the same name.
 */
CRIER_API crier_handle crier_co_start(crier_scheduler *scheduler, const crier_co_desc *desc);
CRIER_API crier_handle crier_co_restart(crier_scheduler *scheduler, const crier_co_desc *desc);

/*
 * Stop a coroutine and its children. Returns how many coroutines had that handle or name, so a
 * stale handle is harmless. A coroutine that is executing continues to its next wait, and is
 * cleaned up there.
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

/* CRIER_WAIT_FOR waits for another coroutine to end. CRIER_CALL starts a child and waits for it. */
#define CRIER_WAIT_FOR(co, handle) CRIER_SUSPEND_IF_(crier_co_await_end(co, handle))
#define CRIER_CALL(co, run, locals) CRIER_SUSPEND_IF_(crier_co_await_call(co, run, locals))

/*
 * Wait for a message, for `timeout` seconds or CRIER_FOREVER. The first wait on a pattern
 * subscribes to it. From then on, up to 64 messages that arrive between waits are kept. A coroutine
 * may use at most 16 patterns.
 */
#define CRIER_WAIT_MESSAGE(co, pattern, timeout) \
    CRIER_SUSPEND_IF_(crier_co_await_message(co, pattern, timeout))

/*
 * Returns the result of the last wait: 0, CRIER_ETIMEDOUT, the awaited coroutine's return value,
 * CRIER_ECLOSED if that coroutine was stopped, or the error that kept the wait from starting.
 */
CRIER_API int crier_co_result(const crier_co *co);

/* Returns the message from the last CRIER_WAIT_MESSAGE, or NULL. It is valid until the next one. */
CRIER_API const crier_message *crier_co_message(const crier_co *co);

/* Returns how many messages the coroutine missed because an inbox was full or memory ran out. */
CRIER_API uint64_t crier_co_dropped(const crier_co *co);

CRIER_API crier_handle crier_co_handle(const crier_co *co);
CRIER_API crier_scheduler *crier_co_scheduler(const crier_co *co); /* A generator has none: NULL. */
/* This frame's length, in seconds. */
CRIER_API float crier_co_dt(const crier_co *co);

/* ---- Generators: coroutines that run only when asked for an item ---- */

#define CRIER_YIELD_ITEM(co, item) CRIER_SUSPEND_IF_(crier_co_offer(co, item))

CRIER_API int crier_generator_new(crier_generator **out, crier_co_fn *run, void *locals);
CRIER_API void crier_generator_free(crier_generator *generator); /* Accepts NULL. */

/*
 * Run the generator to its next yield. Returns false once it has ended. *item is NULL in that case,
 * and after a plain CRIER_YIELD.
 */
CRIER_API bool crier_generator_next(const void **item, crier_generator *generator);

/*
 * The macros are built on these functions. When one returns true, the coroutine must return a
 * positive number, which is what crier_co_point() returns in its next call.
 */

CRIER_API int crier_co_point(const crier_co *co);
CRIER_API bool crier_co_await_time(crier_co *co, double seconds);
CRIER_API bool crier_co_await_end(crier_co *co, crier_handle handle);
CRIER_API bool crier_co_await_call(crier_co *co, crier_co_fn *run, void *locals);
CRIER_API bool crier_co_await_message(crier_co *co, const char *pattern, double timeout);
CRIER_API bool crier_co_offer(crier_co *co, const void *item);

/* With MSVC's Edit and Continue, which Visual Studio turns on, __LINE__ is not a constant. */
#ifdef _MSC_VER
#define CRIER_SUSPEND_IF_(must_wait) CRIER_SUSPEND_AT_(__COUNTER__ + 1, must_wait)
#else
#define CRIER_SUSPEND_IF_(must_wait) CRIER_SUSPEND_AT_(__LINE__, must_wait)
#endif

#define CRIER_SUSPEND_AT_(point, must_wait) \
    do {                                    \
        if (must_wait) {                    \
            return point;                   \
        case point:;                        \
        }                                   \
    } while (0)

#ifdef __cplusplus
}
#endif

#endif
