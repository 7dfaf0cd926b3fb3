/*
 * window.c - SDL's window and events. The picture is drawn in memory, and SDL scales it to fit.
 */
#include "window.h"

#include <errno.h>
#include <png.h>
#include <string.h>

#include "draw.h"

struct window {
    struct canvas canvas;
    struct fonts fonts;
    SDL_Window *frame;
    SDL_Renderer *renderer;
    SDL_Texture *texture;
};

/* Keys are bound by position, not by letter, so that W A S D are together on every layout. */
static const struct binding {
    SDL_Scancode key;
    enum button button;
} BINDINGS[] = {
    {SDL_SCANCODE_W, BUTTON_FORWARD},      {SDL_SCANCODE_S, BUTTON_BACK},
    {SDL_SCANCODE_A, BUTTON_LEFT},         {SDL_SCANCODE_D, BUTTON_RIGHT},
    {SDL_SCANCODE_LSHIFT, BUTTON_RUN},     {SDL_SCANCODE_RSHIFT, BUTTON_RUN},
    {SDL_SCANCODE_UP, BUTTON_LOOK_UP},     {SDL_SCANCODE_DOWN, BUTTON_LOOK_DOWN},
    {SDL_SCANCODE_LEFT, BUTTON_LOOK_LEFT}, {SDL_SCANCODE_RIGHT, BUTTON_LOOK_RIGHT},
    {SDL_SCANCODE_RETURN, BUTTON_CONFIRM}, {SDL_SCANCODE_KP_ENTER, BUTTON_CONFIRM},
    {SDL_SCANCODE_SPACE, BUTTON_JUMP},     {SDL_SCANCODE_ESCAPE, BUTTON_CANCEL},
    {SDL_SCANCODE_TAB, BUTTON_TAB},
};

static bool open_frame(struct window *window)
{
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    SDL_SetHint(SDL_HINT_RENDER_SCALE_QUALITY, "linear");
    if (SDL_Init(SDL_INIT_VIDEO) < 0)
        return false;
    /* With no display, SDL falls back to its offscreen driver, and no window would ever appear. */
    if (strcmp(SDL_GetCurrentVideoDriver(), "offscreen") == 0 && !SDL_getenv("SDL_VIDEODRIVER")) {
        SDL_SetError("there is no display");
        return false;
    }
    if (SDL_CreateWindowAndRenderer(WIDTH, HEIGHT, SDL_WINDOW_RESIZABLE, &window->frame,
                                    &window->renderer) < 0)
        return false;
    SDL_SetWindowTitle(window->frame, "crier-patrol");
    SDL_RenderSetLogicalSize(window->renderer, WIDTH, HEIGHT);
    SDL_StopTextInput(); /* Otherwise an input method would swallow the letter keys. */
    window->texture = SDL_CreateTexture(window->renderer, SDL_PIXELFORMAT_XRGB8888,
                                        SDL_TEXTUREACCESS_STREAMING, WIDTH, HEIGHT);
    return window->texture != NULL;
}

struct window *window_open(bool is_visible)
{
    struct window *window = calloc(1, sizeof(*window));
    if (window == NULL)
        print_error("cannot draw: %s", strerror(errno));
    else if (!fonts_open(&window->fonts, &window->canvas))
        print_error("cannot write text: %s", SDL_GetError());
    else if (is_visible && !open_frame(window))
        print_error("cannot open a window: %s; try --headless --bot", SDL_GetError());
    else
        return window;
    window_close(window);
    return NULL;
}

void window_close(struct window *window)
{
    if (window == NULL)
        return;
    if (window->renderer != NULL)
        SDL_DestroyRenderer(window->renderer); /* This destroys the texture too. */
    if (window->frame != NULL)
        SDL_DestroyWindow(window->frame);
    fonts_close(&window->fonts);
    SDL_Quit();
    free(window);
}

bool window_read_keys(struct window *window, struct input *input)
{
    (void)window;
    for (SDL_Event event; SDL_PollEvent(&event);) {
        if (event.type == SDL_QUIT)
            return false;
        if (event.type != SDL_KEYDOWN && event.type != SDL_KEYUP)
            continue;
        for (size_t i = 0; i < SDL_arraysize(BINDINGS); i++)
            if (BINDINGS[i].key == event.key.keysym.scancode)
                input_set(input, BINDINGS[i].button, event.type == SDL_KEYDOWN);
    }
    return true;
}

static void draw(struct window *window, const struct game *game)
{
    const struct battle *battle = game_is_in(game, &BATTLE_SCENE) ? &game->battle : NULL;
    if (battle != NULL)
        canvas_begin(&window->canvas, camera_eye(&battle->camera), battle->camera.pivot);
    else
        canvas_begin(&window->canvas, (vec3s){{21, 7, -23}}, (vec3s){{8, 0, -8}});

    draw_scenery(&window->canvas, &game->map, battle);
    if (battle != NULL)
        draw_people(&window->canvas, &window->fonts, game);
    draw_hud(&window->canvas, &window->fonts, game);
}

void window_show(struct window *window, const struct game *game)
{
    /* A battle loads within a few frames, so keep showing the previous picture meanwhile. */
    if (crier_director_scene(game->director) != &BATTLE_SCENE || game_is_in(game, &BATTLE_SCENE))
        draw(window, game);
    SDL_UpdateTexture(window->texture, NULL, window->canvas.pixels, sizeof(*window->canvas.pixels));
    SDL_RenderClear(window->renderer);
    SDL_RenderCopy(window->renderer, window->texture, NULL, NULL);
    SDL_RenderPresent(window->renderer);
}

bool window_save(struct window *window, const struct game *game, const char *path)
{
    draw(window, game);
    SDL_Surface *rgb = SDL_ConvertSurfaceFormat(window->fonts.surface, SDL_PIXELFORMAT_RGB24, 0);
    png_image image = {
        .version = PNG_IMAGE_VERSION, .width = WIDTH, .height = HEIGHT, .format = PNG_FORMAT_RGB};
    bool is_saved =
        rgb != NULL && png_image_write_to_file(&image, path, 0, rgb->pixels, rgb->pitch, NULL);
    if (!is_saved)
        print_error("cannot write %s: %s", path, rgb != NULL ? image.message : SDL_GetError());
    SDL_FreeSurface(rgb);
    return is_saved;
}
