/*
 * stopping.c - how a coroutine ends, whoever ends it.
 */
#include "tests/client/kit/trace.h"

#include <stdlib.h>

static crier_handle start_chant(const char *word, const char *name, crier_handle parent)
{
    return START_CO(chant, (char *)word, name, parent, note_cleanup);
}

TEST(stopping_takes_the_children_too_and_a_stale_handle_is_harmless)
{
    open_loop();
    crier_handle parent = start_chant("parent", NULL, 0);
    start_chant("grandchild", NULL, start_chant("child", NULL, parent));
    start_chant("other", NULL, 0);
    take_trace();

    ck_assert_int_eq(crier_co_stop(scheduler, parent), 1);
    assert_trace("~grandchild ~child ~parent");
    ck_assert_int_eq(crier_co_stop(scheduler, parent), 0);
    ck_assert_int_eq(start_chant("orphan", NULL, parent), CRIER_ENOTFOUND);
    run_frames(1);
    close_loop();
    assert_trace("other ~other");
}

TEST(a_name_stops_all_that_have_it_and_a_restart_stops_them_first)
{
    open_loop();
    start_chant("a", "fade", 0);
    start_chant("b", "fade", 0);
    start_chant("c", "fader", 0);
    take_trace();
    crier_co_restart(scheduler, &(crier_co_desc){chant, "d", "fade", 0, note_cleanup});
    assert_trace("~a ~b d");
    ck_assert_int_eq(crier_co_stop_named(scheduler, "fade"), 1);
    ck_assert_int_eq(crier_co_stop_named(scheduler, "fade"), 0);
    run_frames(1);
    assert_trace("~d c");
    close_loop();
}

static void rise_again(void *locals)
{
    START_CO(chant, locals, "phoenix", 0, rise_again);
}

TEST(a_clean_up_that_starts_its_own_name_again_hangs_nothing)
{
    open_loop();
    rise_again("a");
    ck_assert_int_eq(crier_co_stop_named(scheduler, "phoenix"), 1);
    close_loop();
    assert_trace("a a");
}

struct family {
    crier_handle parent;
    int steps;
};

static int stop_own_parent(crier_co *co, void *locals)
{
    struct family *family = locals;
    CRIER_BEGIN(co);
    CRIER_YIELD(co);
    crier_co_stop(scheduler, family->parent);
    note("step%d", ++family->steps);
    CRIER_WAIT_SECONDS(co, 0);
    note("resumed");
    CRIER_END(co);
}

static int call_child(crier_co *co, void *locals)
{
    CRIER_BEGIN(co);
    ((struct family *)locals)->parent = crier_co_handle(co);
    CRIER_CALL(co, stop_own_parent, locals);
    note("returned");
    CRIER_END(co);
}

static void free_family(void *locals)
{
    note("freed");
    free(locals);
}

TEST(locals_last_while_a_child_that_stopped_its_parent_is_executing)
{
    open_loop();
    START_CO(call_child, calloc(1, sizeof(struct family)), .cleanup = free_family);
    run_frames(3);
    assert_trace("step1 freed");
    close_loop();
}

TEST(a_family_is_at_most_256_generations_below_its_root)
{
    open_loop();
    crier_handle youngest = 0;
    for (int i = 0; i <= 256; i++)
        youngest = START_CO(chant, "", .parent = youngest);
    ck_assert_int_gt(youngest, 0);
    ck_assert_int_eq(START_CO(chant, "", .parent = youngest), CRIER_EFULL);
    close_loop();
}

/* ---- Everybody starts, stops and waits for everybody, at random ---- */

enum {
    CROWD = 3000
};

static struct member {
    crier_handle handle;
    int cleanups;
    int yielded_in; /* The frame of its last plain yield, or -1. */
} crowd[CROWD];
static size_t born;
static int frame;
static struct rng rng;

static crier_co_fn mingle;

static crier_handle somebody(void)
{
    return crowd[born - 1 - rng_below(&rng, born < 20 ? born : 20)].handle;
}

static void clean_member(void *locals)
{
    ((struct member *)locals)->cleanups++;
    if (rng_one_in(&rng, 4))
        crier_co_stop(scheduler, somebody());
}

static void add_member(crier_handle parent)
{
    if (born < CROWD)
        START_CO(mingle, &crowd[born++], NULL, parent, clean_member);
}

static int mingle(crier_co *co, void *locals)
{
    struct member *self = locals;
    require(self->cleanups == 0, "it ran after its clean-up");
    CRIER_BEGIN(co);
    self->handle = crier_co_handle(co);
    while (!rng_one_in(&rng, 12)) {
        if (rng_one_in(&rng, 3))
            add_member(rng_one_in(&rng, 2) ? self->handle : 0);
        if (rng_one_in(&rng, 6))
            crier_co_stop(scheduler, somebody());
        self->yielded_in = -1;
        if (rng_one_in(&rng, 6))
            CRIER_WAIT_FOR(co, somebody());
        if (rng_one_in(&rng, 6))
            CRIER_WAIT_SECONDS(co, 0.03);
        self->yielded_in = frame;
        CRIER_YIELD(co);
        require(frame == self->yielded_in + 1, "a yield did not resume in the next frame");
    }
    CRIER_END(co);
}

TEST_EACH(in_any_crowd_each_yield_resumes_on_time_and_each_clean_up_runs_once, 8)
{
    rng = (struct rng){(uint64_t)_i};
    open_loop();
    while (born < CROWD) {
        add_member(0);
        frame++;
        run_frames(1);
    }
    close_loop();
    for (size_t i = 0; i < CROWD; i++)
        require(crowd[i].cleanups == (crowd[i].handle != 0), "member %zu", i);
}
