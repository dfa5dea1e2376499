// Where things are in this HotSpot. The other headers of this folder read the VM with it, from a signal
// handler and through arch/memory.h, so that a wrong pointer gives a wrong answer and never a crash.
//
// A member named for a field is its offset, or its address if the field is static, or 0 if this VM has no
// such optional field.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "arch/memory.h"
#include "hotspot/tables.h"

// An address inside or beside a code blob: a pointer field or else the blob itself, plus an offset field.
struct blob_part {
    intptr_t pointer, offset;
};

struct stub_name {
    uintptr_t begin, end;
    const char *name;
};

struct hotspot {
    unsigned version; // 8, 11, ...
    const char *release;
    uint8_t number_bias;     // subtracted from each byte of a compressed number
    uint8_t sender_register; // has the caller's sp as the interpreter is entered
    intptr_t bcp_slot;       // in an interpreter frame
    uintptr_t library_bias;  // where libjvm is loaded

    struct {
        intptr_t heaps, only_heap, array_length, array_data;
        intptr_t memory, segment_map, segment_shift, space_low, space_high;
        intptr_t block_size, block_used;
        intptr_t interpreter, queue_buffer, queue_limit, codelet_size, codelet_description;
        intptr_t call_stub_return;
    } code;
    struct {
        intptr_t name, size, frame_size;
        intptr_t method, compile_id, level, original_pc, stubs, exception_handler;
        struct blob_part code, pcs, pcs_end, scopes, metadata, deopt_handler, deopt_mh_handler;
        intptr_t pc_size, pc_offset, pc_scope;
    } blob;
    struct {
        intptr_t const_method, access_flags;
        intptr_t const_size, constants, flags, code_size, name_index, signature_index;
        intptr_t pool_size, pool_holder, pool_length, pool_tags, array_bytes;
        intptr_t class_name, class_layout, symbol_length, symbol_body, symbol_hash;
        intptr_t shared_begin, shared_end, max_locals;
        intptr_t class_state;
    } method;
    struct {
        intptr_t anchor, anchor_sp, anchor_pc, anchor_fp, wrapper_anchor;
        intptr_t state, os_thread, os_thread_id, stack_base, stack_size;
        intptr_t unpacking, unpacked_frames, unpacked_original;
        intptr_t object, virtual_object, continuation_entry, method_handle_return;
        intptr_t compiler_env, env_task, task_method;
        intptr_t allocated, buffer, buffer_start, buffer_top;
        bool object_is_handle;
    } thread;
    struct { // all optional
        intptr_t pending, owner, stack_locker, owner_id, lock_stack, lock_stack_top, lock_stack_base;
    } monitor;
    struct {
        intptr_t oop_base, oop_shift, class_base, class_shift, collections;
        bool compressed_oops, compressed_classes, compact_headers, is_zgc, coloured_oops, forwarding_marks;
    } heap;
    struct { // all optional
        intptr_t heap, reserved;
        intptr_t threads, next_thread, thread_count, thread_array;
        intptr_t object_class, superclass, subclass, sibling, constants;
    } region;
    struct {
        intptr_t table, count, size, name, address, origin;
    } flag;

    intptr_t java_command;

    // Compiled code has debug records only at its safepoints, unless DebugNonSafepoints was set at the time.
    bool may_have_coarse_code;
    uint32_t last_coarse_compilation; // the highest id that there was when we set the flag

    // Learned once the main thread exists.
    atomic_bool knows_threads;
    pthread_key_t thread_key;
    intptr_t jni_env;        // in a JavaThread
    uintptr_t jni_functions; // what every JNIEnv points to

    // Offsets of Java fields, learned once JNI works.
    atomic_bool knows_fields;
    struct {
        intptr_t thread_name, thread_id, park_blocker, lock_owner, string_value, string_coder, array_length,
            array_data;
        intptr_t continuation_tail, chunk_parent, chunk_sp, chunk_bottom, chunk_size, chunk_argsize;
    } field;

    // The generated code that the VM has announced.
    struct stub_name *stub_names;
    atomic_uint stub_name_count;
    _Atomic uintptr_t return_barrier;
};

// Fails, naming the field, if the VM lacks one that is needed.
[[nodiscard]] struct error *hotspot_init(struct hotspot *vm, const struct vm_tables *tables);

// Finds how to get from a thread to its Thread object. Call it on a Java thread, which passes its JNIEnv
// if it has one yet. Returns false if it is too early.
bool hotspot_learn_threads(struct hotspot *vm, const void *jni_env);

// Takes the name of some generated code from a JVMTI event.
void hotspot_add_stub(struct hotspot *vm, const char *name, uintptr_t begin, size_t size);

// Whether the collector moves objects while Java code runs.
static inline bool hotspot_collects_concurrently(const struct hotspot *vm) {
    return vm->heap.is_zgc || vm->heap.forwarding_marks;
}

static inline bool hotspot_has_continuations(const struct hotspot *vm) {
    return vm->thread.virtual_object != 0;
}

// The main class or jar with its arguments, or null if the launcher did not say.
static inline const char *vm_java_command(const struct hotspot *vm) {
    return vm->java_command ? (const char *)peek(vm->java_command) : nullptr;
}
