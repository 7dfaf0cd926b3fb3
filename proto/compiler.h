/*
 * compiler.h - hints for the compilers that take them. None changes what the code does.
 */
#ifndef CRIER_PROTO_COMPILER_H
#define CRIER_PROTO_COMPILER_H

/* To MinGW's GCC, "printf" means Microsoft's old dialect, which lacks %zu. */
#if defined(__GNUC__) && !defined(__clang__)
#define CRIER_PRINTF_DIALECT gnu_printf
#else
#define CRIER_PRINTF_DIALECT printf
#endif

#ifdef __GNUC__
#define CRIER_PRINTF(format_index, first_index) \
    __attribute__((format(CRIER_PRINTF_DIALECT, format_index, first_index)))
#define CRIER_ALWAYS_INLINE inline __attribute__((always_inline))
#define CRIER_INLINE_CALLEES __attribute__((flatten))
#define CRIER_NOINLINE __attribute__((noinline))
#define CRIER_PREFETCH(address) __builtin_prefetch(address)
#else
#define CRIER_PRINTF(format_index, first_index)
#define CRIER_ALWAYS_INLINE inline
#define CRIER_INLINE_CALLEES
#define CRIER_NOINLINE
#define CRIER_PREFETCH(address) ((void)(address))
#endif

#endif
