/*
 * system.h - what the program needs from the operating system. The game itself needs nothing.
 */
#ifndef PATROL_SYSTEM_H
#define PATROL_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>

/* Call this before anything is opened or printed. */
void system_prepare_streams(void);

/* From now on, Ctrl-C and the like do not end the process, so that the game can tell the room. */
void system_catch_interrupts(void);
bool system_is_interrupted(void);

/* Returns seconds on a clock that nobody can set. */
double system_now(void);

/* `seconds` is less than 1. */
void system_sleep(double seconds);

/* These return NULL if the name is not known. */
const char *system_user_name(void);
const char *system_host_name(void);

#endif
