// The wire format of Protocol Buffers, written into a text and read from a cursor.
#pragma once

#include "base/cursor.h"
#include "base/text.h"

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED32 = 5,
};

static inline void protobuf_add_varint(struct text *out, uint64_t number) {
    enum {
        LONGEST = 10
    };
    if (UNLIKELY(!vec_reserve(&out->bytes, LONGEST))) {
        out->failed = true;
        return;
    }
    char *at = out->bytes.items + out->bytes.count;
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    out->bytes.count = (size_t)(at - out->bytes.items);
}

// Zero is what an absent field means.
static inline void protobuf_add_number(struct text *out, unsigned field, uint64_t number) {
    if (number) {
        protobuf_add_varint(out, field << 3 | WIRE_VARINT);
        protobuf_add_varint(out, number);
    }
}

// Both CPUs are little-endian, as the wire is.
static inline void protobuf_add_fixed(struct text *out, unsigned field, uint64_t number) {
    protobuf_add_varint(out, field << 3 | WIRE_FIXED64);
    text_append(out, (const char *)&number, sizeof(number));
}

static inline void protobuf_add_bytes(struct text *out, unsigned field, const char *bytes, size_t length) {
    protobuf_add_varint(out, field << 3 | WIRE_BYTES);
    protobuf_add_varint(out, length);
    text_append(out, bytes, length);
}

// Takes a message or a packed list that has been built in `part`, and clears that.
static inline void protobuf_add_part(struct text *out, unsigned field, struct text *part) {
    protobuf_add_bytes(out, field, text_string(part), part->bytes.count);
    out->failed |= part->failed;
    text_clear(part);
}

struct protobuf_field {
    uint64_t number, value; // the second if it is a varint
    struct cursor bytes;    // a varint's own, so that one number reads like a packed list
    bool is_varint;
};

// Returns false at the end, or with the cursor failed.
static inline bool protobuf_next(struct cursor *message, struct protobuf_field *field) {
    if (message->failed || !cursor_left(message))
        return false;
    uint64_t tag = cursor_uleb(message), type = tag & 7;
    *field = (struct protobuf_field){tag >> 3, .bytes = *message, .is_varint = type == WIRE_VARINT};
    if (field->is_varint) {
        field->value = cursor_uleb(message);
        field->bytes.end = message->position;
    } else if (type == WIRE_BYTES || type == WIRE_FIXED64 || type == WIRE_FIXED32) {
        field->bytes = cursor_take(message, type == WIRE_BYTES     ? cursor_uleb(message)
                                            : type == WIRE_FIXED64 ? 8
                                                                   : 4);
    } else {
        message->failed = true;
    }
    message->failed |= field->number == 0;
    return !message->failed;
}
