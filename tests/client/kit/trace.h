/*
 * trace.h - what the kit's tests share: a record of what ran, and a loop to run it in.
 */
#ifndef CRIER_TESTS_KIT_TRACE_H
#define CRIER_TESTS_KIT_TRACE_H

#include <crier/kit.h>

#include "tests/support/support.h"

#define FRAME (1.0 / 60)

/* Compare the words noted since the last time, and forget them. */
#define assert_trace(expected) ck_assert_str_eq(take_trace(), expected)

void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *take_trace(void);

/* Made by open_loop(). The client has no broker, and hears its own messages. */
extern crier *client;
extern crier_loop *loop;
extern crier_scheduler *scheduler;

void open_loop(void);
void close_loop(void);
void run_frames(int count);

#define START_CO(...) crier_co_start(scheduler, &(crier_co_desc){__VA_ARGS__})

/* Its locals are a word, which it notes now and in every frame; and a clean-up to go with it. */
crier_co_fn chant;
void note_cleanup(void *word);

#endif
