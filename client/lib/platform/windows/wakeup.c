/*
 * wakeup.c - the wakeup on Windows, which is a manual-reset event, and the lock.
 */
#include "client/lib/platform/wakeup.h"

#include <math.h>
#include <windows.h>

static HANDLE event_of(const struct crier_wakeup *wakeup)
{
    return (HANDLE)wakeup->read_handle;
}

bool crier_wakeup_open(struct crier_wakeup *wakeup)
{
    wakeup->read_handle = wakeup->write_handle = (intptr_t)CreateEventW(NULL, TRUE, FALSE, NULL);
    return event_of(wakeup) != NULL;
}

void crier_wakeup_close(struct crier_wakeup *wakeup)
{
    CloseHandle(event_of(wakeup));
}

void crier_wakeup_set(struct crier_wakeup *wakeup, bool is_set)
{
    if (is_set)
        SetEvent(event_of(wakeup));
    else
        ResetEvent(event_of(wakeup));
}

bool crier_wakeup_wait(struct crier_wakeup *wakeup, double seconds)
{
    WaitForSingleObject(event_of(wakeup), (DWORD)fmin(ceil(seconds * 1000), INFINITE - 1));
    return true;
}

/* Even in a 64-bit process, only the low 32 bits of a handle are significant. */
int crier_wakeup_descriptor(const struct crier_wakeup *wakeup)
{
    return (int)wakeup->read_handle;
}

static SRWLOCK lock = SRWLOCK_INIT;

void crier_lock_process(void)
{
    AcquireSRWLockExclusive(&lock);
}

void crier_unlock_process(void)
{
    ReleaseSRWLockExclusive(&lock);
}
