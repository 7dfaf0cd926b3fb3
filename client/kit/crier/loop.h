/*
 * loop.h - the frame loop, and the modules that it runs. See crier-kit(3).
 *
 * A frame is: poll the client, fixed updates, updates, coroutines, late updates.
 * The loop reads no clock and never sleeps; its caller does both.
 */
#ifndef CRIER_LOOP_H
#define CRIER_LOOP_H

#include <crier/coroutine.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct crier_loop crier_loop;

/*
 * A kind of module, known by its address: make it a static constant. A loop has one of each kind
 * at most. Any hook may be NULL. `self` is the module's `size` bytes, which begin as zeros.
 */
typedef struct crier_module {
    int order; /* Lower starts and updates earlier, and stops later. Equals go as they came. */
    size_t size;
    int (*start)(crier_loop *loop, void *self); /* Negative: it failed, and is not stopped. */
    void (*fixed_update)(crier_loop *loop, void *self, float dt);
    void (*update)(crier_loop *loop, void *self, float dt);
    void (*late_update)(crier_loop *loop, void *self, float dt);
    void (*stop)(crier_loop *loop, void *self);
} crier_module;

/* `client` must outlive the loop, unless one of its callbacks closes it. It may be NULL. */
CRIER_API int crier_loop_new(crier_loop **out, crier *client, void *owner);

/* Stop the coroutines, then the modules in reverse. Accepts NULL. Not from inside a frame. */
CRIER_API void crier_loop_free(crier_loop *loop);

CRIER_API void *crier_loop_owner(const crier_loop *loop);
CRIER_API crier_scheduler *crier_loop_scheduler(const crier_loop *loop);

/* Frames and fixed updates a second, each 1 to 10,000: at first 60 and 50. */
CRIER_API int crier_loop_set_rates(crier_loop *loop, double frames, double fixed_updates);

/* The budget of each frame's crier_poll(): at first 0.002. */
CRIER_API void crier_loop_set_poll_budget(crier_loop *loop, double budget);

/* ---- Modules ---- */

/*
 * Make the module, unless it exists. It starts with the loop, or at once if the loop has started.
 * Returns 0, its start's failure, CRIER_ENOMEM, or CRIER_ECLOSED if it was destroyed.
 */
CRIER_API int crier_loop_add(crier_loop *loop, const crier_module *module);

/* The module's `self`, made on first use as by crier_loop_add(). NULL where that would fail. */
CRIER_API void *crier_loop_get(crier_loop *loop, const crier_module *module);

/* Stop it for good: it is never made again. Returns 1, or 0 if there was none to destroy. */
CRIER_API int crier_loop_destroy(crier_loop *loop, const crier_module *module);

/* ---- Running. From inside a frame these give CRIER_EBUSY. ---- */

/* Start the modules in order, up to the first that fails. The first frame does so too. */
CRIER_API int crier_loop_start(crier_loop *loop);

/*
 * Run one frame of length `dt`; more than 0.25 counts as that, so that a pause is not caught up.
 * If the poll fails, the frame still runs and returns that failure.
 */
CRIER_API int crier_loop_frame(crier_loop *loop, double dt);

/* Run the frames, of equal length, that `elapsed` more seconds make due. Returns their number. */
CRIER_API int crier_loop_advance(crier_loop *loop, double elapsed);

/* How long it is until crier_loop_advance() has another frame to run. */
CRIER_API double crier_loop_timeout(const crier_loop *loop);

/* How far time has come from the last fixed update to the next, 0..1: a t to draw with. */
CRIER_API float crier_loop_fixed_phase(const crier_loop *loop);

/* Set that to 0, so that what follows does not depend on how many frames came before. */
CRIER_API void crier_loop_reset_phase(crier_loop *loop);

#ifdef __cplusplus
}
#endif

#endif
