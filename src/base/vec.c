#include "base/vec.h"

#include <string.h>
#include <sys/mman.h>

enum {
    WORTH_RELEASING = 128 << 10
};

_Atomic unsigned growth_failures;

void release_pages(void *bytes, size_t size) {
    uintptr_t page = (uintptr_t)getpagesize(), begin = align_up((uintptr_t)bytes, page);
    if (size >= WORTH_RELEASING)
        madvise((void *)begin, ((uintptr_t)bytes + size - begin) & -page, MADV_DONTNEED);
}

void release_block(void *block, size_t size) {
    release_pages(block, size);
    free(block);
}

bool vec_grow(void *items_address, size_t *capacity, size_t wanted, size_t item_size) {
    size_t grown = MAX(MAX(wanted, 16), *capacity * 2), old_size = *capacity * item_size, size;
    char *items = ckd_mul(&size, grown, item_size) ? nullptr : malloc(size), *old;
    if (!items) {
        growth_failures++;
        return false;
    }
    memcpy(&old, items_address, sizeof(old));
    // Piece by piece, so that both copies are never resident at once.
    for (size_t done = 0, piece; (piece = MIN(old_size - done, (size_t)8 * WORTH_RELEASING)); done += piece) {
        memcpy(items + done, old + done, piece);
        release_pages(old + done, piece);
    }
    free(old);
    memcpy(items_address, &items, sizeof(items));
    *capacity = grown;
    return true;
}
