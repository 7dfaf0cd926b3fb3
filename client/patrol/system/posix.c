/*
 * posix.c - the program's needs on Linux and macOS.
 */
#include "system.h"

#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t is_interrupted;

/*
 * If a standard stream is closed, the next file or socket would get its descriptor, and our output
 * would go there. So open /dev/null in its place. The access mode is the opposite of the stream's,
 * so that reading or writing still fails.
 */
void system_prepare_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
}

static void on_signal(int number)
{
    (void)number;
    is_interrupted = 1;
}

/* A closed output pipe counts as an interrupt too. */
void system_catch_interrupts(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < sizeof(signals) / sizeof(*signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
}

bool system_is_interrupted(void)
{
    return is_interrupted;
}

double system_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void system_sleep(double seconds)
{
    nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
}

const char *system_user_name(void)
{
    const struct passwd *user = getpwuid(getuid());
    return user != NULL ? user->pw_name : NULL;
}

const char *system_host_name(void)
{
    static struct utsname names;
    return uname(&names) == 0 ? names.nodename : NULL;
}
