/*
 * thread.c - a short-lived thread on Windows.
 */
#include "client/lib/platform/native.h"

#include <errno.h>
#include <process.h>

static void run_job(void *argument)
{
    struct crier_job *job = argument;
    job->run(job);
}

const char *crier_thread_start(struct crier_job *job)
{
    /* The thread may outlive a FreeLibrary(), so the module that has this code must stay loaded. */
    static const WCHAR in_this_module[] = L"";
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                       in_this_module, &(HMODULE){0});
    return _beginthread(run_job, 0, job) != (uintptr_t)-1 ? NULL : strerror(errno);
}
