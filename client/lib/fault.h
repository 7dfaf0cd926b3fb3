/*
 * fault.h - why something failed: a code for the program and a sentence for a person.
 */
#ifndef CRIER_LIB_FAULT_H
#define CRIER_LIB_FAULT_H

#include <crier/crier.h>

enum {
    CRIER_MAX_FAULT_TEXT = 512
};

struct crier_fault {
    int error; /* A CRIER_E code; 0 if nothing is wrong. */
    char text[CRIER_MAX_FAULT_TEXT];
};

/* Returns `error`, so that a function can fail in one line. */
__attribute__((format(printf, 3, 4))) int crier_fault_set(struct crier_fault *out, int error,
                                                          const char *format, ...);

/* The same, with the system's sentence for `errno_value`. */
int crier_fault_from_errno(struct crier_fault *out, int errno_value);

int crier_fault_no_memory(struct crier_fault *out);

#endif
