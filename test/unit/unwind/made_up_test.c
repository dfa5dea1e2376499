// Walks stacks made by hand, in a VM made by hand.
#include "hotspot/code.h"
#include "unit.h"
#include "unwind/locations.h"
#include "unwind/walk.h"

struct symbol {
    uint16_t length, hash;
    char body[12];
};

// A Method, its ConstMethod, its class and its constant pool, all in one.
struct method {
    struct method *const_method, *pool, *holder;
    struct symbol *class_name;
    uint8_t *tags;
    uint32_t pool_length;
    uint16_t code_size, name_index, signature_index, access_flags, flags;
    struct symbol *entries[2], symbols[3];
    uint8_t tag_bytes[2], bytecodes[16], lines[4];
};

// A call, then an epilogue in three steps; what sp has gained after the first and the second, in words.
#ifdef __x86_64__
#define CODE {0xe8, 1, 0, 0, 0, 0x48, 0x83, 0xc4, 0x10, 0x5d, 0xc3} // call; add rsp, 16; pop rbp; ret
enum {
    CALL_END = 5,
    POP = 9,
    RETURN = 10,
    BEFORE_POP = 2,
    POPPED = 3
};
#else
// bl; ldp x29, x30, [sp, 16]; add sp, sp, 32; ret
#define CODE {2, 0, 0, 0x94, 0xfd, 0x7b, 0x41, 0xa9, 0xff, 0x83, 0, 0x91, 0xc0, 3, 0x5f, 0xd6}
enum {
    CALL_END = 4,
    POP = 8,
    RETURN = 12,
    BEFORE_POP = 0,
    POPPED = 4
};
#endif

enum {
    FRAME_WORDS = 4,
    DEOPT_HANDLER = 20,
    STUBS = 24
};

struct nmethod {
    uint32_t block_length, block_used;
    const char *name;
    struct method *method, *metadata[2];
    int32_t size, frame_words, compile_id, level, original_pc, stubs, exception_handler;
    int32_t code_at, pcs_at, pcs_end_at, scopes_at, metadata_at, deopt_at;
    int32_t pcs[2][2];
    uint8_t scopes[8], code[32];
};

static struct {
    struct method main, outer, inner, other;
    struct nmethod nmethod;
    uint8_t interpreter[16], segment_map[1];
    uintptr_t heap[5], only_heap, queue[2], interpreter_queue, call_stub_return;
    alignas(ARCH_STACK_ALIGNMENT) uintptr_t stack[64];
} world;

static struct hotspot vm;
static struct unwinder unwinder = {.vm = &vm};
static uintptr_t *const stack = world.stack;

#define IN_METHOD(field) offsetof(struct method, field)
#define IN_BLOB(field) (int32_t)(offsetof(struct nmethod, field) - offsetof(struct nmethod, name))

// Bytecodes 0 to 3 are on line 5, and the rest on line 7.
static void make_method(struct method *method, const char *name) {
    *method = (struct method){method,
                              method,
                              method,
                              &method->symbols[0],
                              method->tag_bytes,
                              2,
                              16,
                              0,
                              1,
                              0,
                              1,
                              {&method->symbols[1], &method->symbols[2]},
                              {{1, 1, "C"}, {}, {3, 3, "()V"}},
                              {1, 1},
                              .lines = {5, 4 << 3 | 2}};
    method->symbols[1].length = (uint16_t)sprintf(method->symbols[1].body, "%s", name);
    method->symbols[1].hash = (uint16_t)hash_bytes(name, strlen(name));
}

// `outer`, with `inlined` inside it at the one call.
static void compile(struct method *inlined, int32_t compile_id) {
    world.nmethod = (struct nmethod){1,
                                     1,
                                     "nmethod",
                                     &world.outer,
                                     {&world.outer, inlined},
                                     sizeof(struct nmethod) - 8,
                                     FRAME_WORDS,
                                     compile_id,
                                     4,
                                     0,
                                     IN_BLOB(code) + STUBS,
                                     IN_BLOB(code) + STUBS,
                                     IN_BLOB(code),
                                     IN_BLOB(pcs),
                                     IN_BLOB(scopes),
                                     IN_BLOB(scopes),
                                     IN_BLOB(metadata),
                                     IN_BLOB(code) + DEOPT_HANDLER,
                                     {{CALL_END, 4}, {100, 0}},
                                     {0, 0, 1, 1, 1, 2, 6},
                                     CODE};
}

static void describe_vm(void) {
    vm = (struct hotspot){
        .bcp_slot = ARCH_SLOT_BCP,
        .code = {.heaps = (intptr_t)&world.only_heap,
                 .only_heap = 1,
                 .segment_map = 16,
                 .segment_shift = 32,
                 .space_high = 8,
                 .block_size = 8,
                 .block_used = 4,
                 .interpreter = (intptr_t)&world.interpreter_queue,
                 .queue_limit = 8,
                 .call_stub_return = (intptr_t)&world.call_stub_return},
        .blob = {0,
                 IN_BLOB(size),
                 IN_BLOB(frame_words),
                 IN_BLOB(method),
                 IN_BLOB(compile_id),
                 IN_BLOB(level),
                 IN_BLOB(original_pc),
                 IN_BLOB(stubs),
                 IN_BLOB(exception_handler),
                 {0, IN_BLOB(code_at)},
                 {0, IN_BLOB(pcs_at)},
                 {0, IN_BLOB(pcs_end_at)},
                 {0, IN_BLOB(scopes_at)},
                 {0, IN_BLOB(metadata_at)},
                 {0, IN_BLOB(deopt_at)},
                 {},
                 8,
                 0,
                 4},
        .method = {0, IN_METHOD(access_flags), IN_METHOD(bytecodes), IN_METHOD(pool), IN_METHOD(flags),
                   IN_METHOD(code_size), IN_METHOD(name_index), IN_METHOD(signature_index),
                   IN_METHOD(entries), IN_METHOD(holder), IN_METHOD(pool_length), IN_METHOD(tags), 0,
                   IN_METHOD(class_name), .symbol_body = offsetof(struct symbol, body), .symbol_hash = 2},
    };
    memcpy(world.heap,
           (uintptr_t[]){(uintptr_t)&world.nmethod, (uintptr_t)(&world.nmethod + 1),
                         (uintptr_t)world.segment_map, 0, 20},
           sizeof(world.heap));
    memcpy(world.queue, (uintptr_t[]){(uintptr_t)world.interpreter, sizeof(world.interpreter)},
           sizeof(world.queue));
    world.only_heap = (uintptr_t)world.heap;
    world.interpreter_queue = (uintptr_t)world.queue;
    world.call_stub_return = 0x1234;
}

// From the top: two frames of the compiled method, an interpreted main, and the entry frame.
static void make_world(void) {
    catalog_deinit(&unwinder.catalog);
    assert_ok(catalog_init(&unwinder.catalog, 2 << 20));
    describe_vm();
    make_method(&world.main, "main");
    make_method(&world.outer, "outer");
    make_method(&world.inner, "inner");
    make_method(&world.other, "other");
    compile(&world.inner, 1);
    memset(world.stack, 0, sizeof(world.stack));
    uintptr_t *main_fp = &stack[20], *entry_fp = &stack[40];
    stack[3] = (uintptr_t)world.nmethod.code + CALL_END;
    stack[6] = (uintptr_t)main_fp;
    stack[7] = (uintptr_t)world.interpreter + 4;
    main_fp[ARCH_SLOT_METHOD / 8] = (uintptr_t)&world.main;
    main_fp[ARCH_SLOT_BCP / 8] = (uintptr_t)world.main.bytecodes + 9;
    main_fp[ARCH_SLOT_SENDER_SP / 8] = (uintptr_t)(main_fp + 2);
    main_fp[0] = (uintptr_t)entry_fp;
    main_fp[1] = world.call_stub_return;
    entry_fp[ARCH_SLOT_CALL_WRAPPER / 8] = (uintptr_t)&stack[50];
}

// The frames come innermost first.
static void assert_walk_from(const void *pc, const void *sp, const char *expected) {
    static ucontext_t context;
    ARCH_CONTEXT_PC(&context) = (intptr_t)pc;
    ARCH_CONTEXT_SP(&context) = (intptr_t)sp;
#ifdef __aarch64__
    context.uc_mcontext.regs[ARCH_RETURN_ADDRESS] = stack[3];
#endif
    uint32_t frames[64];
    struct trace trace = {frames, 30};
    unwind(&unwinder, (uintptr_t)&context, 0, &trace);
    struct catalog_view catalog = catalog_view(&unwinder.catalog);
    AUTO_TEXT struct text text = {};
    for (uint32_t i = 0; i < trace.count; i++) {
        if (frames[i] < MARKER_COUNT)
            text_format(&text, "[%s] ", marker_name(frames[i]));
        for (uint32_t id = frames[i]; id >= MARKER_COUNT;
             id = ((struct location *)catalog_entry(&catalog, id))->outer) {
            const struct location *location = catalog_entry(&catalog, id);
            const struct names *names = catalog_entry(&catalog, location->names);
            text_format(&text, "%.*s:%d ", names->name_length, names->text + names->owner_length,
                        location->line - 1);
        }
    }
    assert_string_equal(text_string(&text), expected);
}

static void assert_walk(size_t code_offset, size_t sp, const char *expected) {
    assert_walk_from(world.nmethod.code + code_offset, &stack[sp], expected);
}

TEST(at_each_instruction_of_a_body_and_an_epilogue) {
    make_world();
    assert_walk(0, 0, "inner:7 outer:5 inner:7 outer:5 main:7 ");
    assert_walk(CALL_END, 0, "outer:-1 inner:7 outer:5 main:7 ");
    assert_walk(POP, BEFORE_POP, "outer:-1 inner:7 outer:5 main:7 ");
    assert_walk(RETURN, POPPED, "outer:-1 inner:7 outer:5 main:7 ");
}

TEST(a_deoptimised_frame_has_its_original_position) {
    make_world();
    stack[4] = stack[3];
    stack[3] = (uintptr_t)world.nmethod.code + DEOPT_HANDLER;
    assert_walk(RETURN, POPPED, "outer:-1 inner:7 outer:5 main:7 ");
}

TEST(what_takes_the_place_of_code_or_of_a_method_has_its_own_name) {
    make_world();
    assert_walk(RETURN, POPPED, "outer:-1 inner:7 outer:5 main:7 ");
    compile(&world.other, 2);
    make_method(&world.main, "again");
    assert_walk(RETURN, POPPED, "outer:-1 other:7 outer:5 again:7 ");
    world.nmethod.block_used = 0;
    assert_walk(RETURN, POPPED, "[broken:unknown_code] ");
}

TEST(a_caller_that_cannot_be_one_ends_the_stack_as_broken) {
    make_world();
    stack[3] += 1; // follows no call
    assert_walk(0, 0, "inner:7 outer:5 [broken:compiled] ");
    make_world();
    stack[20 + ARCH_SLOT_BCP / 8] += 100; // outside its method
    assert_walk(0, 0, "inner:7 outer:5 inner:7 outer:5 [broken:compiled] ");
    make_world();
    stack[20 + ARCH_SLOT_METHOD / 8] = 0xdead0000; // unreadable
    assert_walk(0, 0, "inner:7 outer:5 inner:7 outer:5 [broken:compiled] ");
    make_world();
    stack[20] = (uintptr_t)&stack[20]; // its own caller
    stack[21] = stack[7];
    assert_walk(0, 0, "inner:7 outer:5 inner:7 outer:5 main:7 [broken:interpreter] ");
}

TEST(no_anchor_is_not_one_at_a_stack_pointer_of_zero) {
    make_world();
    assert_walk_from(nullptr, nullptr, "[broken:unknown_code] ");
}

RUN_TESTS(CASE(at_each_instruction_of_a_body_and_an_epilogue),
          CASE(a_deoptimised_frame_has_its_original_position),
          CASE(what_takes_the_place_of_code_or_of_a_method_has_its_own_name),
          CASE(a_caller_that_cannot_be_one_ends_the_stack_as_broken),
          CASE(no_anchor_is_not_one_at_a_stack_pointer_of_zero))
