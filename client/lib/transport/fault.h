/*
 * fault.h - why something failed: a code for the program and a sentence for a person.
 */
#ifndef CRIER_TRANSPORT_FAULT_H
#define CRIER_TRANSPORT_FAULT_H

#include "proto/compiler.h"

#include <crier/crier.h>

/* A build without OpenSSL defines this as 0, and has no_tls.c in place of tls.c. */
#ifndef CRIER_HAS_TLS
#define CRIER_HAS_TLS 1
#endif

enum {
    CRIER_MAX_FAULT_TEXT = 512 + 1 /* The longest text that a worker can send, and a NUL. */
};

struct crier_fault {
    int error; /* This is a CRIER_E code, or 0 if nothing is wrong. */
    int cause; /* This is a code that says more, or 0. */
    char text[CRIER_MAX_FAULT_TEXT];
};

/* Each of these returns the error, so that a function can fail in one line. */
CRIER_PRINTF(3, 4) int crier_fault_set(struct crier_fault *out, int error, const char *format, ...);
int crier_fault_set_no_memory(struct crier_fault *out);

#endif
