/*
 * value.h - the typed args of a message. Include <crier/crier.h>, not this.
 *
 * A value borrows its string or bytes: they must last until the call that takes it returns.
 */
#ifndef CRIER_VALUE_H
#define CRIER_VALUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A program needs no dllimport to call a DLL's functions, so one header serves both linkings. */
#if defined(_WIN32) && defined(CRIER_BUILDING_DLL)
#define CRIER_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define CRIER_API __attribute__((visibility("default")))
#else
#define CRIER_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum crier_type {
    CRIER_TYPE_NIL,
    CRIER_TYPE_BOOL,
    CRIER_TYPE_INT,
    CRIER_TYPE_UINT, /* A received arg has this type only above INT64_MAX. */
    CRIER_TYPE_FLOAT,
    CRIER_TYPE_DOUBLE,
    CRIER_TYPE_STRING,
    CRIER_TYPE_BYTES,
    CRIER_TYPE_PACKED,      /* One MessagePack value of any kind. */
    CRIER_TYPE_PACKED_ARGS, /* All the args, as one MessagePack array, and the only value. */
    CRIER_TYPE_ARRAY,       /* `size` values at `data`. A received array is CRIER_TYPE_PACKED. */
    CRIER_TYPE_MAP,         /* The same, with keys and values in turn. */
} crier_type;

typedef struct crier_value {
    crier_type type;
    uint32_t size; /* The number of bytes at `data`, or of values for an array or map. */
    union {
        bool boolean;
        int64_t integer;
        uint64_t natural; /* The older name of `unsigned_integer`. */
        double real;      /* The older name of `floating`. */
        const void *data;
        uint64_t unsigned_integer;
        double floating;
    } as;
} crier_value;

CRIER_API crier_value crier_nil(void);
CRIER_API crier_value crier_bool(bool boolean);
CRIER_API crier_value crier_int(int64_t integer);
CRIER_API crier_value crier_uint(uint64_t number);
CRIER_API crier_value crier_float(float number);
CRIER_API crier_value crier_double(double number);
CRIER_API crier_value crier_string(const char *text); /* NULL gives nil. */
CRIER_API crier_value crier_string_sized(const char *text, size_t size);
CRIER_API crier_value crier_bytes(const void *data, size_t size);
CRIER_API crier_value crier_packed(const void *data, size_t size);
CRIER_API crier_value crier_packed_args(const void *data, size_t size);

/*
 * These nest other values, and borrow them. A map takes keys and values in turn, so its count is
 * even: crier_map(CRIER_ARGS("name", "ann", "at", crier_array(CRIER_ARGS(3, 4)))).
 */
CRIER_API crier_value crier_array(const crier_value *elements, size_t count);
CRIER_API crier_value crier_map(const crier_value *keys_and_values, size_t count);

#ifdef __cplusplus
}
#endif

/* C11's `true` is an int, and would be sent as 1. */
#define CRIER_BOOL(condition) crier_bool(!!(condition))

#define CRIER_NO_ARGS NULL, 0

/* CRIER_ARGS(12, "caught", 0.5, crier_bytes(p, n)) is an array of 1 to 16 values and its length. */
#ifdef __cplusplus

#include <initializer_list>
#include <string>

namespace crier_detail
{
inline crier_value of(crier_value value)
{
    return value;
}
inline crier_value of(bool boolean)
{
    return crier_bool(boolean);
}
inline crier_value of(int integer)
{
    return crier_int(integer);
}
inline crier_value of(long integer)
{
    return crier_int(integer);
}
inline crier_value of(long long integer)
{
    return crier_int(integer);
}
inline crier_value of(unsigned number)
{
    return crier_uint(number);
}
inline crier_value of(unsigned long number)
{
    return crier_uint(number);
}
inline crier_value of(unsigned long long number)
{
    return crier_uint(number);
}
inline crier_value of(float number)
{
    return crier_float(number);
}
inline crier_value of(double number)
{
    return crier_double(number);
}
inline crier_value of(const char *text)
{
    return crier_string(text);
}
inline crier_value of(const std::string &text)
{
    return crier_string_sized(text.data(), text.size());
}
inline crier_value of(std::nullptr_t)
{
    return crier_nil();
}
crier_value of(const void *) = delete; /* Any other pointer would pass for a bool. */
} // namespace crier_detail

#define CRIER_VALUE(x) crier_detail::of(x)
#define CRIER_ARRAY_(...) std::initializer_list<crier_value>{__VA_ARGS__}.begin()

#else

static inline crier_value crier_same_(crier_value value)
{
    return value;
}

/* clang-format off */
#define CRIER_VALUE(x) _Generic((x),                                                       \
    crier_value: crier_same_, bool: crier_bool, float: crier_float, double: crier_double,  \
    char *: crier_string, const char *: crier_string,                                      \
    char: crier_int, signed char: crier_int, short: crier_int, int: crier_int,             \
    long: crier_int, long long: crier_int,                                                 \
    unsigned char: crier_uint, unsigned short: crier_uint, unsigned: crier_uint,           \
    unsigned long: crier_uint, unsigned long long: crier_uint)(x)
/* clang-format on */
#define CRIER_ARRAY_(...) ((const crier_value[]){__VA_ARGS__})

#endif

/* MSVC's default preprocessor passes __VA_ARGS__ on as one argument, unless it is scanned again. */
#define CRIER_EXPAND_(...) __VA_ARGS__

#define CRIER_ARGS(...) CRIER_ARGS_(CRIER_COUNT_(__VA_ARGS__), __VA_ARGS__)
#define CRIER_ARGS_(n, ...) CRIER_ARGS_N_(n, __VA_ARGS__)
#define CRIER_ARGS_N_(n, ...) CRIER_ARRAY_(CRIER_EXPAND_(CRIER_EACH_##n##_(__VA_ARGS__))), n
#define CRIER_COUNT_(...) \
    CRIER_EXPAND_(        \
        CRIER_17TH_(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0))
#define CRIER_17TH_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, ...) q
#define CRIER_EACH_1_(x) CRIER_VALUE(x)
#define CRIER_EACH_2_(x, ...) CRIER_VALUE(x), CRIER_EXPAND_(CRIER_EACH_1_(__VA_ARGS__))
#define CRIER_EACH_3_(x, ...) CRIER_VALUE(x), CRIER_EXPAND_(CRIER_EACH_2_(__VA_ARGS__))
#define CRIER_EACH_4_(x, ...) CRIER_VALUE(x), CRIER_EXPAND_(CRIER_EACH_3_(__VA_ARGS__))
#define CRIER_EACH_5_(x, ...) CRIER_VALUE(x), CRIER_EXPAND_(CRIER_EACH_4_(__VA_ARGS__))
#define CRIER_EACH_6_(x, ...) CRIER_VALUE(x), CRIER_EXPAND_(CRIER_EACH_5_(__VA_ARGS__))
#define CRIER_EACH_7_(x, ...) CRIER_VALUE(x), CRIER_EXPAND_(CRIER_EACH_6_(__VA_ARGS__))
#define CRIER_EACH_8_(x, ...) CRIER_VALUE(x), CRIER_EXPAND_(CRIER_EACH_7_(__VA_ARGS__))
#define CRIER_EACH_9_(x, ...) CRIER_VALUE(x), CRIER_EXPAND_(CRIER_EACH_8_(__VA_ARGS__))
#define CRIER_EACH_10_(x, ...) CRIER_VALUE(x), CRIER_EXPAND_(CRIER_EACH_9_(__VA_ARGS__))
#define CRIER_EACH_11_(x, ...) CRIER_VALUE(x), CRIER_EXPAND_(CRIER_EACH_10_(__VA_ARGS__))
#define CRIER_EACH_12_(x, ...) CRIER_VALUE(x), CRIER_EXPAND_(CRIER_EACH_11_(__VA_ARGS__))
#define CRIER_EACH_13_(x, ...) CRIER_VALUE(x), CRIER_EXPAND_(CRIER_EACH_12_(__VA_ARGS__))
#define CRIER_EACH_14_(x, ...) CRIER_VALUE(x), CRIER_EXPAND_(CRIER_EACH_13_(__VA_ARGS__))
#define CRIER_EACH_15_(x, ...) CRIER_VALUE(x), CRIER_EXPAND_(CRIER_EACH_14_(__VA_ARGS__))
#define CRIER_EACH_16_(x, ...) CRIER_VALUE(x), CRIER_EXPAND_(CRIER_EACH_15_(__VA_ARGS__))

#endif
