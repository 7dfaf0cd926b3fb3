/*
 * thread.c - a short-lived thread on Linux and macOS.
 *
 * The thread may outlive a dlclose(), which is why the library is linked with -z nodelete.
 */
#include "client/lib/platform/native.h"

#include <pthread.h>
#include <signal.h>

static void *run_job(void *argument)
{
    struct crier_job *job = argument;
    job->run(job);
    return NULL;
}

const char *crier_thread_start(struct crier_job *job)
{
    /* The thread inherits this mask, so the program's signal handlers never run on it. */
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run_job, job);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (error != 0)
        return strerror(error);
    pthread_detach(thread);
    return NULL;
}
