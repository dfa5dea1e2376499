// Compressed output, as a gzip file or as base64 text of one. A failure is remembered until the end.
#pragma once

#include <stdio.h>
#include <zlib.h>

#include "base/error.h"
#include "format/protobuf.h"

struct packer {
    struct text pending; // append to this, and call packer_flow() now and then
    z_stream zlib;
    FILE *out;
    bool is_text;
    uint8_t *packed;
    size_t packed_count;
};

// Call packer_deinit() whatever happens.
[[nodiscard]] struct error *packer_init(struct packer *packer, FILE *out, bool is_text);
void packer_deinit(struct packer *packer);

void packer_drain(struct packer *packer);

static inline void packer_flow(struct packer *packer) {
    if (UNLIKELY(packer->pending.bytes.count >= 64 << 10))
        packer_drain(packer);
}

static inline void packer_add_number(struct packer *packer, uint64_t number) {
    protobuf_add_varint(&packer->pending, number);
    packer_flow(packer);
}

// Write errors stay in the stream.
[[nodiscard]] struct error *packer_finish(struct packer *packer);
