// What every unit test includes.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"
#include "base/hash.h"
#include "os/signals.h"

// cmocka installs its own fault handlers for each test. Ours go in front of them.
#define TEST(name)                                                                                           \
    static void name##_body(void);                                                                           \
    static void name(void **state) {                                                                         \
        (void)state;                                                                                         \
        assert_ok(signals_guard_loads());                                                                    \
        name##_body();                                                                                       \
    }                                                                                                        \
    static void name##_body(void)
#define CASE cmocka_unit_test
#define RUN_TESTS(...)                                                                                       \
    int main(void) {                                                                                         \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                                     \
        return cmocka_run_group_tests_name(__FILE__, tests, nullptr, nullptr);                               \
    }

// The same numbers in every run.
static inline uint64_t random_below(uint64_t limit) {
    static uint64_t seed = 1;
    return limit ? random_next(&seed) % limit : 0;
}

static inline void assert_ok(struct error *error) {
    if (error)
        fail_msg("%s", error->message);
}

static inline void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("'%s' is not in '%s'", part, text);
}

static inline void assert_error(struct error *error, const char *part) {
    assert_contains(error ? error->message : "no error", part);
    error_destroy(error);
}

// Runs a tool that knows the truth, and gives its output to read.
PRINTF_LIKE(1, 2) static inline FILE *oracle(const char *format, ...) {
    char command[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof(command), format, arguments);
    va_end(arguments);
    FILE *output = popen(command, "r"); // NOLINT(bugprone-command-processor)
    assert_non_null(output);
    return output;
}

static inline FILE *opened(FILE *file) {
    if (!file)
        abort();
    return file;
}
