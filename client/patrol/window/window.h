/*
 * window.h - the keyboard and the picture. It reads the game's state, and changes only its input.
 *
 * A call that fails has said why on stderr.
 */
#ifndef PATROL_WINDOW_H
#define PATROL_WINDOW_H

#include "../game.h"

struct window;

/* One that is not visible needs no display, and serves window_save() alone. NULL on failure. */
struct window *window_open(bool is_visible);
void window_close(struct window *window); /* Accepts NULL. */

/* False once the user has closed the window. */
bool window_read_keys(struct window *window, struct input *input);

void window_show(struct window *window, const struct game *game);
bool window_save(struct window *window, const struct game *game, const char *path);

#endif
