/*
 * terminal.h - bash in a real terminal: tmux, on a socket of the test's own.
 *
 * The server runs in the foreground, as a child of the test, so it ends with the test.
 */
#ifndef CRIER_TESTS_CLI_TERMINAL_H
#define CRIER_TESTS_CLI_TERMINAL_H

#include "tests/client/cli/rig.h"

/* 80 columns by 14 lines, in an empty directory. There, crier talks to `server`. */
void terminal_open(const char *server);
void terminal_close(void);

/* Type text, in which \t is Tab and \n is Enter; or press a key by tmux's name for it. */
void terminal_type(const char *text);
void terminal_press(const char *key);
void terminal_resize(int columns, int lines);

const char *terminal_screen(void);

/* Wait until the screen matches an extended regular expression, in which '.' spans lines too. */
#define await_screen(pattern) await_screen_at(__FILE__, __LINE__, pattern)
void await_screen_at(const char *file, int line, const char *pattern);

#endif
