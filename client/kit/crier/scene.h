/*
 * scene.h - a state machine for a game's scenes. See crier-kit(3).
 *
 * A director has one scene at a time, which loads, begins, updates and ends, in that order.
 */
#ifndef CRIER_SCENE_H
#define CRIER_SCENE_H

#include <crier/coroutine.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct crier_director crier_director;

/* Must outlive its use: make it a static constant. Any hook may be NULL. */
typedef struct crier_scene {
    const char *name;
    crier_co_fn *load; /* May take many frames. Its locals are the director's `owner`. */
    void (*begin)(void *owner);
    void (*update)(void *owner, float dt);
    void (*end)(void *owner); /* Not called for a scene that never began. */
} crier_scene;

/* The scheduler runs the loads, and lends its client. It must outlive the director. */
CRIER_API int crier_director_new(crier_director **out, crier_scheduler *scheduler, void *owner);

/* End the scene. Accepts NULL. Not to be called from a scene's hook. */
CRIER_API void crier_director_free(crier_director *director);

/*
 * End the scene and start the load of `scene`, which may be the same one, or NULL for none.
 * It is immediate, but a scene's own hook is first allowed to return.
 */
CRIER_API int crier_director_set(crier_director *director, const crier_scene *scene);

/* Call once a frame: nothing while the scene loads, then `begin` once, and `update`. */
CRIER_API int crier_director_update(crier_director *director, float dt);

CRIER_API const crier_scene *crier_director_scene(const crier_director *director);
CRIER_API bool crier_director_has_begun(const crier_director *director);

/*
 * As crier_co_start() and crier_subscribe(), for as long as the scene lasts: these end just before
 * its `end` is called. CRIER_ENOTFOUND if there is no scene.
 */
CRIER_API crier_handle crier_director_start(crier_director *director, const crier_co_desc *desc);
CRIER_API crier_handle crier_director_subscribe(crier_director *director, const char *pattern,
                                                crier_handler_fn *handler, void *owner,
                                                unsigned flags);

#ifdef __cplusplus
}
#endif

#endif
