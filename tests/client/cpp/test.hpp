/*
 * test.hpp - the TEST() of tests/support/runner.h, for C++, and what the C++ tests share.
 */
#ifndef CRIER_TESTS_CPP_TEST_HPP
#define CRIER_TESTS_CPP_TEST_HPP

#include <check.h>
#include <crier/crier.hpp>

extern "C" void runner_add(const TTest *test, int count);

#define TEST(name)                                                      \
    static void name(int);                                              \
    static const TTest name##_test = {#name, name, __FILE__, __LINE__}; \
    __attribute__((constructor)) static void add_##name()               \
    {                                                                   \
        runner_add(&name##_test, 1);                                    \
    }                                                                   \
    static void name(int)

#define assert_text(text, expected)                 \
    do {                                            \
        const std::string &actual = (text);         \
        ck_assert_str_eq(actual.c_str(), expected); \
    } while (0)

/* Only a failing test waits this long. */
inline constexpr crierpp::seconds wait_limit{30};

inline void sync(crierpp::client &bus)
{
    ck_assert_int_eq(bus.sync(wait_limit).code, 0);
}

inline void wait_until(crierpp::client &bus, const bool &is_done)
{
    while (!is_done)
        ck_assert_int_gt(bus.wait(wait_limit).code, 0);
}

#endif
