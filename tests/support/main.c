/*
 * main.c - alone in its file, so that the linker leaves it out of a program that has its own.
 */
#include "tests/support/runner.h"

#include <errno.h>

int main(void)
{
    return runner_run_added(program_invocation_short_name);
}
