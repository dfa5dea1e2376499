// The walker over random memory. Each read takes the input's next bytes, whatever its address, so the memory
// also changes under the walk. The VM's layout then matters only in which fields it has.
#define HAS_OWN_HOOK
#include "fuzz.h"
#include "sampler/namer.h"
#include "unwind/walk.h"

enum {
    DEPTH = 8,
    CODE = 0x10000,
};

static const uint8_t *next, *end;
static uint64_t recent[16];
static unsigned reads;

// A word is spelled out, or is small, or is near one that was read lately, as pointers and bounds are.
uint64_t memory_hook(uintptr_t address, unsigned size) {
    (void)address;
    uint64_t value = 0;
    uint8_t form = size > 2 && next < end ? *next++ : UINT8_MAX;
    size_t length = MIN((size_t)(end - next), form >= 0xc0 ? size : 1);
    memcpy(&value, next, length);
    next += length;
    if (form < 0x80)
        value =
            recent[(reads - 1 - form) % ARRAY_SIZE(recent)] + (uint64_t)(int8_t)value * (form < 0x40 ? 8 : 1);
    if (size > 2)
        recent[reads++ % ARRAY_SIZE(recent)] = value;
    return value;
}

static void make_up_vm(struct hotspot *vm, uint8_t choices) {
    *vm = (struct hotspot){choices & 1 ? 8 : 21, .number_bias = choices >> 1 & 1,
                           .sender_register = ARCH_SPARE};
    for (intptr_t *field = (intptr_t *)&vm->code; field < (intptr_t *)&vm->thread.object_is_handle; field++)
        *field = ARCH_WORD;
    vm->code.only_heap = choices & 4;
    vm->heap.compressed_oops = vm->heap.compressed_classes = choices & 8;
    vm->heap.coloured_oops = choices & 16;
    vm->may_have_coarse_code = choices & 32;
    vm->field.continuation_tail = vm->field.chunk_bottom = ARCH_WORD;
    vm->knows_fields = true;
    vm->return_barrier = 1;
}

// As the collector does it.
static void check_names(struct namer *namer, const struct trace *trace) {
    for (uint32_t i = 0; i < trace->count; i++)
        REQUIRE(namer_frame(namer, trace->frames[i]));
}

FUZZ {
    static struct hotspot vm;
    static struct unwinder unwinder = {&vm};
    static struct library library = {CODE, 2 * (uintptr_t)CODE, .unwind_index = {8, 0x1000}, .loaded = true,
                                     .name = "library"};
    if (size < 2)
        return 0;
    REQUIRE(unwinder.catalog.memory || !catalog_init(&unwinder.catalog, 2 << 20));
    catalog_clear(&unwinder.catalog, unwinder.catalog.halves);
    libraries = (struct libraries){&library, 1};
    make_up_vm(&vm, data[0]);
    unwinder.java_only = data[1] & 1;
    next = data + 2;
    end = data + size;
    reads = 0;
    memset(recent, 0, sizeof(recent));

    CLEANUP(profile_deinit) struct profile profile;
    REQUIRE(!profile_init(&profile, 1, SIZE_MAX));
    CLEANUP(namer_deinit) struct namer namer = {&profile, catalog_view(&unwinder.catalog)};
    AUTO_FREE uint32_t *frames = malloc(trace_capacity(DEPTH) * sizeof(*frames));
    for (uintptr_t way = data[1] >> 1; next < end; way++) {
        struct trace trace = {frames, DEPTH};
        if (way % 4 == 3)
            unwind_frozen(&unwinder, ARCH_WORD, &trace);
        else
            unwind(&unwinder, way % 4 != 2, way % 4 != 0, &trace);
        REQUIRE(in_range(trace.count, 1, trace_capacity(DEPTH) + 1));
        check_names(&namer, &trace);
    }
    return 0;
}
