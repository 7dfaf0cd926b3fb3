/*
 * options.h - the command line and the environment.
 */
#ifndef PATROL_OPTIONS_H
#define PATROL_OPTIONS_H

#include "game.h"

struct options {
    struct settings settings;
    bool is_headless;
    bool is_fast;
    const char *screenshot;
    char default_name[MAX_NAME + 1];
};

/* Exits after --help and --version, and with the reason if something is wrong. */
void options_parse(struct options *options, int argc, char **argv);

#endif
