/*
 * user.c - code as a program would write it, which interface.c compiles as C and as C++.
 */
#include <crier/crier.h>

int send_one_of_each(crier *client, const char *name, char *text, bool won, size_t size);
int send_one_of_each(crier *client, const char *name, char *text, bool won, size_t size)
{
#ifdef STRAY_POINTER
    crier_dispatch(client, "t", CRIER_ARGS(&size));
#endif
#ifdef __cplusplus
    crier_dispatch(client, "t", CRIER_ARGS(std::string(name), true, nullptr));
#endif
    crier_dispatch(client, "t", CRIER_NO_ARGS);
    crier_dispatch(client, "t", CRIER_ARGS(1));
    return crier_cache(client, "t",
                       CRIER_ARGS(1, 2U, 3L, 4ULL, (short)5, (uint8_t)6, 'c', 1.5F, 2.5, "literal",
                                  name, text, won, size, CRIER_BOOL(size), crier_nil()),
                       60, CRIER_ANNOUNCE);
}
