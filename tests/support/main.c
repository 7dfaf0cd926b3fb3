/*
 * main.c - main() is alone here, so that the linker leaves it out of a program with its own.
 */
#include "tests/support/runner.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--list") == 0)
        return runner_list();
    if (argc == 4)
        return runner_run_named(argv[1], argv[2], (int)strtol(argv[3], NULL, 10));
    return runner_run_added();
}
