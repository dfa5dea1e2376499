#include "format/packer.h"

enum {
    PACKED_SIZE = 3 << 14 // base64 takes three bytes at a time
};

struct error *packer_init(struct packer *packer, FILE *out, bool is_text) {
    enum {
        GZIP = 16,
        USUAL_MEMORY = 8
    };
    *packer = (struct packer){.out = out, .is_text = is_text, .packed = malloc(PACKED_SIZE)};
    return packer->packed && deflateInit2(&packer->zlib, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + GZIP,
                                          USUAL_MEMORY, Z_DEFAULT_STRATEGY) == Z_OK
               ? nullptr
               : &error_no_memory;
}

void packer_deinit(struct packer *packer) {
    deflateEnd(&packer->zlib);
    text_deinit(&packer->pending);
    free(packer->packed);
}

static void put_base64(const uint8_t *bytes, size_t count, FILE *out) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < count; at += 3) {
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (at + i < count ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(at + i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=', out);
    }
}

static void pack(struct packer *packer, int flush) {
    z_stream *zlib = &packer->zlib;
    zlib->next_in = (uint8_t *)packer->pending.bytes.items;
    zlib->avail_in = (unsigned)packer->pending.bytes.count;
    for (bool is_full = true; is_full;) {
        zlib->next_out = packer->packed + packer->packed_count;
        zlib->avail_out = (unsigned)(PACKED_SIZE - packer->packed_count);
        deflate(zlib, flush);
        is_full = zlib->avail_out == 0;
        packer->packed_count = PACKED_SIZE - zlib->avail_out;
        if (!is_full && flush != Z_FINISH)
            break;
        if (packer->is_text)
            put_base64(packer->packed, packer->packed_count, packer->out);
        else
            fwrite_unlocked(packer->packed, 1, packer->packed_count, packer->out);
        packer->packed_count = 0;
    }
    text_clear(&packer->pending);
}

void packer_drain(struct packer *packer) {
    pack(packer, Z_NO_FLUSH);
}

struct error *packer_finish(struct packer *packer) {
    pack(packer, Z_FINISH);
    return packer->pending.failed ? &error_no_memory : nullptr;
}
