// An error is a value. A function that can fail returns null or an error, which the caller then owns.
#pragma once

#include "base/util.h"

struct error {
    int code; // an errno value, or 0
    const char *message;
};

extern struct error error_no_memory;

#define NEW_ERROR [[nodiscard, gnu::returns_nonnull]]

NEW_ERROR PRINTF_LIKE(1, 2) struct error *error_create(const char *format, ...);
// Appends the text for code to the message.
NEW_ERROR PRINTF_LIKE(2, 3) struct error *error_from_code(int code, const char *format, ...);
// Appends to the message of `cause`, which it destroys.
NEW_ERROR PRINTF_LIKE(2, 3) struct error *error_extend(struct error *cause, const char *format, ...);

void error_destroy(struct error *error);

// Destroys the error, if there is one. Returns whether there was.
static inline bool error_dismiss(struct error *error) {
    error_destroy(error);
    return error != nullptr;
}

// Returns from the calling function if the expression gives an error.
#define TRY(expression)                                                                                      \
    do {                                                                                                     \
        struct error *tried = (expression);                                                                  \
        if (tried)                                                                                           \
            return tried;                                                                                    \
    } while (0)
