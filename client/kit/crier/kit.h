/*
 * kit.h - the pieces that a game's logic is made of. See crier-kit(3).
 *
 * Each header below also works alone. Nothing reads a clock or keeps a global: time is passed in,
 * so a run repeats exactly. Results are libcrier's: 0 or more, or a negative CRIER_E code.
 * No public struct will ever change, so tables of them are safe to compile into a program.
 */
#ifndef CRIER_KIT_H
#define CRIER_KIT_H

#include <crier/action.h>
#include <crier/animator.h>
#include <crier/coroutine.h>
#include <crier/interpolate.h>
#include <crier/loop.h>
#include <crier/scene.h>

#endif
