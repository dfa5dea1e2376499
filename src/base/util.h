// Small things that every module uses.
#pragma once

#include <stdckdint.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))
#define PRINTF_LIKE(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))

constexpr uint64_t NS_PER_US = 1'000;
constexpr uint64_t NS_PER_MS = 1'000'000;
constexpr uint64_t NS_PER_S = 1'000'000'000;

// Runs a function on a variable's address when its scope ends.
#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(free_pointee)
#define AUTO_CLOSE CLEANUP(close_pointee)

static inline void free_pointee(void *variable) {
    free(*(void **)variable);
}

static inline void close_pointee(const int *fd) {
    if (*fd >= 0)
        close(*fd);
}

// alignment is a power of two.
static inline size_t align_up(size_t value, size_t alignment) {
    return (value + alignment - 1) & ~(alignment - 1);
}

static inline bool in_range(uintptr_t value, uintptr_t begin, uintptr_t end) {
    return value - begin < end - begin;
}

// Unlike isdigit(), safe in a signal handler and for any char.
static inline bool is_digit(char character) {
    return character >= '0' && character <= '9';
}
