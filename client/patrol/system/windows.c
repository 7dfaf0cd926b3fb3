/*
 * windows.c - the program's needs on Windows.
 */
#include "system.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <windows.h>

static volatile sig_atomic_t is_interrupted;

/* The names of other players are UTF-8. */
void system_prepare_streams(void)
{
    SetConsoleOutputCP(CP_UTF8);
}

static void on_signal(int number)
{
    (void)number;
    is_interrupted = 1;
}

void system_catch_interrupts(void)
{
    signal(SIGINT, on_signal);
    signal(SIGBREAK, on_signal);
}

bool system_is_interrupted(void)
{
    return is_interrupted;
}

double system_now(void)
{
    LARGE_INTEGER ticks, ticks_per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&ticks_per_second);
    return (double)ticks.QuadPart / (double)ticks_per_second.QuadPart;
}

void system_sleep(double seconds)
{
    Sleep((DWORD)ceil(seconds * 1000));
}

const char *system_user_name(void)
{
    return getenv("USERNAME");
}

const char *system_host_name(void)
{
    return getenv("COMPUTERNAME");
}
