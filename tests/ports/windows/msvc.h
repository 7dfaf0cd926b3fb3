/*
 * msvc.h - makes Clang read the client's source much as MSVC would, without MSVC's headers.
 *
 * MinGW's headers need GCC's extensions, so they are all read here first. What follows sees MSVC's
 * macros and none of those extensions. The source may include no system header that is not here.
 */
#define XXH_INLINE_ALL

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <process.h>
#include <windows.h>
#include <winsock2.h>
#include <ws2tcpip.h>

#include <afunix.h>
#include <bcrypt.h>
#include <wincrypt.h>

/* These libraries support MSVC by themselves. */
#include <cglm/struct.h>
#include <cglm/types-struct.h>
#include <msgpack.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <xxhash.h>

#undef __GNUC__
#undef __clang__
#undef __MINGW32__
#undef __attribute__
#undef strcasecmp
#undef strncasecmp
#undef M_PI
#define _MSC_VER 1930

#pragma GCC poison __attribute__ __extension__ __typeof__ __asm__ __int128 __thread _Atomic _Complex
#pragma GCC poison __builtin_clz __builtin_clzll __builtin_ctz __builtin_ctzll __builtin_expect
#pragma GCC poison __builtin_popcount __builtin_popcountll __builtin_prefetch __builtin_unreachable
#pragma GCC poison __builtin_add_overflow __builtin_mul_overflow __builtin_bswap32 __builtin_bswap64
#pragma GCC poison ssize_t max_align_t aligned_alloc strcasecmp strncasecmp strtok_r mempcpy
