/*
 * main.c - alone in its file, so that the linker leaves it out of a program that has its own.
 */
#include "tests/support/runner.h"

int main(void)
{
    return runner_run_added();
}
