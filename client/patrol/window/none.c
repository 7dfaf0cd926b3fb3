/*
 * none.c - the window in a build without SDL2.
 *
 * window_open() always fails, so the other functions are never given a window.
 */
#include "window.h"

#include "../event_log.h"

struct window *window_open(bool is_visible)
{
    print_error("built without SDL2, so %s", is_visible ? "it has no window: try --headless --bot"
                                                        : "it cannot take a screenshot");
    return NULL;
}

void window_close(struct window *window)
{
    (void)window;
}

bool window_read_keys(struct window *window, struct input *input)
{
    (void)window, (void)input;
    return false;
}

void window_show(struct window *window, const struct game *game)
{
    (void)window, (void)game;
}

bool window_save(struct window *window, const struct game *game, const char *path)
{
    (void)window, (void)game, (void)path;
    return false;
}
