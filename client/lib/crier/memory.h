/*
 * memory.h - switching on the address `memory:`, a broker inside the program. See crier-memory(7).
 *
 * A program that links crier::memory with CMake, or crier-memory with pkg-config, needs nothing
 * from this header.
 */
#ifndef CRIER_MEMORY_H
#define CRIER_MEMORY_H

#include <crier/crier.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * This is in libcrier-memory. Any reference to it makes the linker take that library, which then
 * calls it before main(). It may be called again, from any thread.
 */
void crier_memory_enable(void);

/* libcrier-memory gives itself to libcrier with this. A program does not call it. */
struct crier_embedded_ops;
CRIER_API void crier_memory_register(const struct crier_embedded_ops *ops);

#ifdef __cplusplus
}
#endif

#endif
