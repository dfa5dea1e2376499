// A growable array. All zero is empty. Whatever grows it returns false when memory is short.
#pragma once

#include "base/util.h"

#define VEC(type)                                                                                            \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }

#define VEC_ITEM_SIZE(vec) sizeof(typeof(*(vec)->items))

// Makes room for extra more items.
#define vec_reserve(vec, extra)                                                                              \
    (LIKELY((vec)->count + (extra) <= (vec)->capacity) ||                                                    \
     vec_grow(&(vec)->items, &(vec)->capacity, (vec)->count + (extra), VEC_ITEM_SIZE(vec)))

#define vec_push(vec, ...) (vec_reserve(vec, 1) && ((vec)->items[(vec)->count++] = (__VA_ARGS__), true))
#define vec_append(vec, first, number)                                                                       \
    ((number) == 0 || (vec_reserve(vec, number) &&                                                           \
                       (__builtin_memcpy((vec)->items + (vec)->count, first, (number) * VEC_ITEM_SIZE(vec)), \
                        (vec)->count += (number), true)))
#define vec_bytes(vec) ((vec)->count * VEC_ITEM_SIZE(vec))
#define vec_deinit(vec)                                                                                      \
    (release_block((vec)->items, (vec)->capacity * VEC_ITEM_SIZE(vec)), (vec)->items = nullptr,              \
     (vec)->count = (vec)->capacity = 0)

[[nodiscard]] bool vec_grow(void *items_address, size_t *capacity, size_t wanted, size_t item_size);

// How often an array or an index could not grow, in the whole process. Work that goes on without can tell by
// it.
extern _Atomic unsigned growth_failures;

// Gives the whole pages among these bytes back to the kernel; their content is lost. The allocator keeps the
// pages of a freed block, so an array that doubles would otherwise cost twice its size.
void release_pages(void *bytes, size_t size);
// Frees a block, and releases its pages.
void release_block(void *block, size_t size);
