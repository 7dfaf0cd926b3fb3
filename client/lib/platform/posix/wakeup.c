/*
 * wakeup.c - the wakeup, which is an eventfd on Linux and a pipe on macOS, and the lock.
 */
#include "client/lib/platform/wakeup.h"

#include "client/lib/platform/posix/helpers.h"

#include <poll.h>
#include <pthread.h>

#ifdef __APPLE__

static int prepare_pipe_end(int fd)
{
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    fcntl(fd, F_SETFL, O_NONBLOCK);
    return avoid_standard_streams(fd);
}

bool crier_wakeup_open(struct crier_wakeup *wakeup)
{
    int ends[2];
    if (pipe(ends) != 0)
        return false;
    *wakeup = (struct crier_wakeup){prepare_pipe_end(ends[0]), prepare_pipe_end(ends[1])};
    bool is_open = wakeup->read_handle >= 0 && wakeup->write_handle >= 0;
    if (!is_open)
        crier_wakeup_close(wakeup);
    return is_open;
}

static int poll_for(struct pollfd *watched, double seconds)
{
    return poll(watched, 1, (int)(seconds * 1000) + 1);
}

#else

#include <sys/eventfd.h>

bool crier_wakeup_open(struct crier_wakeup *wakeup)
{
    int fd = avoid_standard_streams(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    *wakeup = (struct crier_wakeup){fd, fd};
    return fd >= 0;
}

static int poll_for(struct pollfd *watched, double seconds)
{
    struct timespec timeout = timespec_of(seconds);
    return ppoll(watched, 1, &timeout, NULL);
}

#endif

void crier_wakeup_close(struct crier_wakeup *wakeup)
{
    if (wakeup->write_handle != wakeup->read_handle)
        close((int)wakeup->write_handle);
    close((int)wakeup->read_handle);
}

/* Either call fails only if the wakeup is in that state already. */
void crier_wakeup_set(struct crier_wakeup *wakeup, bool is_set)
{
    uint64_t count = 1;
    ssize_t size = is_set ? write((int)wakeup->write_handle, &count, sizeof(count))
                          : read((int)wakeup->read_handle, &count, sizeof(count));
    (void)size;
}

bool crier_wakeup_wait(struct crier_wakeup *wakeup, double seconds)
{
    struct pollfd watched = {.fd = (int)wakeup->read_handle, .events = POLLIN};
    return poll_for(&watched, seconds) >= 0;
}

int crier_wakeup_descriptor(const struct crier_wakeup *wakeup)
{
    return (int)wakeup->read_handle;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t lock_once = PTHREAD_ONCE_INIT;

static void hold_lock_across_forks(void)
{
    pthread_atfork(crier_lock_process, crier_unlock_process, crier_unlock_process);
}

void crier_lock_process(void)
{
    pthread_once(&lock_once, hold_lock_across_forks);
    pthread_mutex_lock(&lock);
}

void crier_unlock_process(void)
{
    pthread_mutex_unlock(&lock);
}
