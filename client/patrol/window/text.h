/*
 * text.h - UTF-8 on the canvas, in the system's bold sans-serif.
 */
#ifndef PATROL_TEXT_H
#define PATROL_TEXT_H

#include <SDL_ttf.h>

#include "canvas.h"

enum text_size {
    TEXT_SMALL,
    TEXT_NORMAL,
    TEXT_LARGE,
    TEXT_SIZES,
};

enum alignment {
    ALIGN_LEFT,
    ALIGN_CENTRE,
    ALIGN_RIGHT,
};

struct fonts {
    TTF_Font *sizes[TEXT_SIZES];
    SDL_Surface *page; /* The canvas's pixels, as SDL sees them. */
};

struct style {
    enum text_size size;
    colour colour;
    enum alignment alignment;
    int width; /* Longer text is cut. 0: no limit. */
};

/* On failure SDL_GetError() says why. They must be closed either way. */
bool fonts_open(struct fonts *fonts, struct canvas *canvas);
void fonts_close(struct fonts *fonts);

/* `y` is the top of the line. Returns the width drawn. */
int text_draw(const struct fonts *fonts, int x, int y, struct style style, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

int text_width(const struct fonts *fonts, enum text_size size, const char *text);

#endif
