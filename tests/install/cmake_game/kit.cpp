// A coroutine walks along a vector for three frames. This needs the kit, and cglm's header.
#include <crier/kit.h>

struct walker {
    int step;
    vec3s at;
};

static int walk(crier_co *co, void *locals)
{
    walker *self = static_cast<walker *>(locals);
    CRIER_BEGIN(co);
    for (self->step = 1; self->step <= 4; self->step++) {
        self->at = crier_vec3_lerp(vec3s{{0, 0, 0}}, vec3s{{8, 0, 0}}, float(self->step) / 4);
        CRIER_YIELD(co);
    }
    CRIER_END(co);
}

int main()
{
    walker ann{};
    crier_co_desc desc{};
    desc.run = walk;
    desc.locals = &ann;
    crier_scheduler *scheduler;
    if (crier_scheduler_new(&scheduler, nullptr) < 0 || crier_co_start(scheduler, &desc) < 0)
        return 1;
    for (int frame = 2; frame <= 3; frame++) {
        crier_scheduler_begin_frame(scheduler, 1.0 / 60);
        crier_scheduler_resume(scheduler);
    }
    crier_scheduler_free(scheduler);
    return ann.at.raw[0] == 6 ? 0 : 1;
}
