/*
 * svg.h - the frame that the pictures share.
 *
 * A page's colours cannot be known from inside an image, so each has a background of its own.
 */
#ifndef CRIER_BENCH_SVG_H
#define CRIER_BENCH_SVG_H

#include "tests/bench/harness/server.h"

#include <stdio.h>

/* These end the program if the file cannot be written. */
FILE *svg_open(const char *path, const char *title, unsigned width, unsigned height);
void svg_close(FILE *out, const char *path);

/* Returns the class that gives a broker's bars, lines and names their colour. */
const char *svg_class_of(const struct broker *broker);

#endif
