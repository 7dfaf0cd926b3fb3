/*
 * helpers.h - helpers for descriptors and times. Only this folder includes it.
 */
#ifndef CRIER_PLATFORM_POSIX_HELPERS_H
#define CRIER_PLATFORM_POSIX_HELPERS_H

#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

/*
 * Move a new descriptor out of the range of the standard streams. If a launcher closed one of
 * those, whatever the program prints would otherwise go into our connection.
 * Returns the descriptor to use, or -1 with errno set. Passes -1 through.
 */
static inline int avoid_standard_streams(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int error = errno;
    close(fd);
    errno = error;
    return moved;
}

static inline struct timespec timespec_of(double seconds)
{
    time_t whole = (time_t)seconds;
    return (struct timespec){whole, (long)((seconds - (double)whole) * 1e9)};
}

static inline double seconds_of(struct timespec time)
{
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

#endif
