/*
 * system.h - what the library needs from the system besides the network: time, a seed, a way
 * to tell that the process has forked, and files of certificates.
 */
#ifndef CRIER_PLATFORM_SYSTEM_H
#define CRIER_PLATFORM_SYSTEM_H

#include "proto/span.h"

/* Returns seconds on a clock that nobody can set. */
double crier_system_now(void);

/* Reads the same clock more cheaply. The result may be up to 10 ms behind. */
double crier_system_now_coarse(void);

/* Returns the seconds since 1970, by a clock that may be wrong. */
double crier_system_date(void);

/* Returns a number that differs from call to call, and that a peer cannot guess. */
uint64_t crier_system_seed(void);

/*
 * Make a place to record which process owns something. After CRIER_THIS_PROCESS is stored there,
 * the two are equal in this process and differ in every child that it forks. Returns NULL if memory
 * is short.
 */
int *crier_owner_new(void);

/* Accepts NULL. */
void crier_owner_free(int *owner);

#ifdef __APPLE__
#include <unistd.h>
#define CRIER_THIS_PROCESS getpid()
#else
#define CRIER_THIS_PROCESS 1
#endif

/* Returns NULL if the file can be opened for reading, or else the system's reason. */
const char *crier_file_problem(const char *path);

#ifdef _WIN32
/* Call `add` with each root certificate, in DER, that Windows trusts to vouch for a server. */
void crier_system_list_roots(void (*add)(struct span certificate, void *context), void *context);
#endif

#endif
