#include "perf/ring.h"

// Records are made of words, and may wrap around between any two.
struct words {
    const struct perf_ring *ring;
    uint64_t position, end;
};

static uint64_t take_word(struct words *words) {
    if (words->position >= words->end)
        return 0;
    uint64_t word = *(const uint64_t *)(words->ring->data + (words->position & (words->ring->size - 1)));
    words->position += sizeof(word);
    return word;
}

static uint64_t take_field(struct words *words, uint64_t field) {
    return words->ring->fields & field ? take_word(words) : 0;
}

// Narrows the words to one record's, and returns its type.
static uint32_t take_header(struct words *words) {
    uint64_t start = words->position;
    union {
        uint64_t word;
        struct perf_event_header fields;
    } header = {take_word(words)};
    if (header.fields.size >= sizeof(header) && header.fields.size % sizeof(header) == 0)
        words->end = MIN(words->end, start + header.fields.size);
    return header.fields.type;
}

static uint32_t take_callchain(struct words *words, uint64_t *kernel) {
    uint32_t count = 0;
    for (uint64_t left = take_word(words); left > 0 && words->position < words->end; left--) {
        uint64_t address = take_word(words);
        if (address < PERF_CONTEXT_MAX && count < PERF_MAX_KERNEL_FRAMES)
            kernel[count++] = address;
    }
    return count;
}

// A ring that is written backward has its newest record at its head, which counts down from zero.
bool perf_ring_last_switch(const struct perf_ring *ring, struct perf_switch *last) {
    uint64_t head = perf_ring_head(ring), start = head % ring->size;
    struct words words = {ring, start, start + ring->size};
    if (!head || take_header(&words) != PERF_RECORD_SAMPLE)
        return false;
    last->kernel_count = take_callchain(&words, last->kernel);
    if (take_word(&words) != PERF_SAMPLE_REGS_ABI_64)
        return false;
    uint64_t registers[ARCH_REGISTER_COUNT + 1];
    for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
        registers[i] = take_word(&words);
    arch_set_context(&last->context, registers);
    return true;
}

static void read_sample(struct words *words, struct perf_record *record, uint64_t *kernel) {
    record->pc = take_field(words, PERF_SAMPLE_IP);
    record->time = take_word(words);
    record->access.address = take_field(words, PERF_SAMPLE_ADDR);
    record->period = take_field(words, PERF_SAMPLE_PERIOD);
    uint64_t count = take_word(words);
    record->reading.times.enabled = take_word(words);
    record->reading.times.running = take_word(words);
    for (size_t i = 0; i < PERF_MAX_GROUP; i++)
        record->reading.values[i] = i < count ? take_word(words) : 0;
    record->kernel_count = take_callchain(words, kernel);
    record->latency = (uint32_t)take_field(words, PERF_SAMPLE_WEIGHT); // the high half is for other weights
    record->access.source = take_field(words, PERF_SAMPLE_DATA_SRC);
}

bool perf_ring_take(struct perf_ring *ring, struct perf_record *record,
                    uint64_t kernel[PERF_MAX_KERNEL_FRAMES]) {
    uint64_t head = perf_ring_head(ring), tail = ring->page->data_tail;
    bool found = false;
    while (!found && tail < head) {
        struct words words = {ring, tail, head};
        uint32_t type = take_header(&words);
        tail = words.end;
        found = type == PERF_RECORD_SAMPLE || type == PERF_RECORD_LOST || type == PERF_RECORD_THROTTLE;
        record->kind = type == PERF_RECORD_SAMPLE ? PERF_OVERFLOW
                       : type == PERF_RECORD_LOST ? PERF_LOST
                                                  : PERF_THROTTLED;
        if (type == PERF_RECORD_LOST) {
            take_word(&words); // the event's id
            record->lost = take_word(&words);
            words = (struct words){ring, tail, head};
            if (take_header(&words) != PERF_RECORD_SAMPLE)
                words.end = words.position;
        }
        if (record->kind != PERF_THROTTLED)
            read_sample(&words, record, kernel);
    }
    __atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
    return found;
}
