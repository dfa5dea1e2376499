// A thread, as the VM sees it. What is read of any but the calling one may be changing.
#pragma once

#include "hotspot/hotspot.h"

// Where the Java frames resume, below native or VM code. sp is 0 if there are none; pc may be 0.
struct anchor {
    uintptr_t sp, pc, fp;
};

// False of a thread that has been freed.
static inline bool vm_is_java_thread(const struct hotspot *vm, uintptr_t thread) {
    return thread && peek(thread + vm->jni_env) == vm->jni_functions;
}

// The calling thread's JavaThread, or 0.
static inline uintptr_t vm_current_java_thread(const struct hotspot *vm) {
    if (!atomic_load_explicit(&vm->knows_threads, memory_order_acquire))
        return 0;
    uintptr_t thread = (uintptr_t)pthread_getspecific(vm->thread_key);
    return vm_is_java_thread(vm, thread) ? thread : 0;
}

static inline pid_t vm_thread_id(const struct hotspot *vm, uintptr_t thread) {
    return (pid_t)peek32(peek(thread + vm->thread.os_thread) + vm->thread.os_thread_id);
}

// Each has a transition out of it, which is one more.
enum vm_thread_state {
    THREAD_IN_NATIVE = 4,
    THREAD_IN_VM = 6,
    THREAD_IN_JAVA = 8,
};

static inline uint32_t vm_thread_state(const struct hotspot *vm, uintptr_t thread) {
    return peek32(thread + vm->thread.state);
}

// In the heap, since the thread started.
static inline uint64_t vm_allocated_bytes(const struct hotspot *vm, uintptr_t thread) {
    uintptr_t buffer = thread + vm->thread.buffer;
    return peek(thread + vm->thread.allocated) + peek(buffer + vm->thread.buffer_top) -
           peek(buffer + vm->thread.buffer_start);
}

// Visits the Java threads, the newest first, until `visit` returns false. One that is coming or going may be
// missed. Not for signal handlers.
void vm_each_thread(const struct hotspot *vm, bool (*visit)(uintptr_t thread, void *context), void *context);

// What Thread.currentThread() gives on the thread, or 0.
uintptr_t vm_thread_object(const struct hotspot *vm, uintptr_t thread);

// Whether the thread is one that runs virtual threads.
bool vm_is_carrier(const struct hotspot *vm, uintptr_t thread);

static inline struct anchor vm_read_anchor(const struct hotspot *vm, uintptr_t address) {
    return (struct anchor){peek(address + vm->thread.anchor_sp), peek(address + vm->thread.anchor_pc),
                           peek(address + vm->thread.anchor_fp)};
}

static inline bool vm_is_on_stack(const struct hotspot *vm, uintptr_t thread, uintptr_t address) {
    uintptr_t base = peek(thread + vm->thread.stack_base);
    return in_range(address, base - peek(thread + vm->thread.stack_size), base);
}

// How many interpreter frames a deoptimisation is building, or 0.
static inline uint32_t vm_frames_being_unpacked(const struct hotspot *vm, uintptr_t thread) {
    uintptr_t array = thread ? peek(thread + vm->thread.unpacking) : 0;
    return array ? peek32(array + vm->thread.unpacked_frames) : 0;
}

// The pc of the compiled frame that they replace. A frame object starts with its sp and its pc.
static inline uintptr_t vm_pc_being_unpacked(const struct hotspot *vm, uintptr_t thread) {
    return peek(peek(thread + vm->thread.unpacking) + vm->thread.unpacked_original + ARCH_WORD);
}

struct compilation {
    uintptr_t frame;  // an address in the native frame that drives it
    uintptr_t method; // to be checked: only a compiler thread has these fields
};

// What a compiler thread is working on; frame is 0 if nothing.
struct compilation vm_current_compilation(const struct hotspot *vm, uintptr_t thread);

enum {
    THREAD_NAME_SIZE = 256
};

struct thread_name {
    uint16_t length;
    char text[THREAD_NAME_SIZE]; // modified UTF-8, cut at a character if too long
};

// The name of a java.lang.Thread. Returns false, and leaves `name` as it is, if that is out of reach.
bool vm_read_thread_name(const struct hotspot *vm, uintptr_t object, struct thread_name *name);

// The names of a Java thread, kept from one sample to the next. Start with all zero.
struct java_thread_names {
    uintptr_t string;    // the reference that `platform` was read from, if that was safe from the collector
    uint64_t virtual_id; // what threadId() gives
    bool has_platform, is_virtual;
    struct thread_name platform, mounted;
};

// Brings up to date the name of the mounted virtual thread, or else the thread's own. ZGC leaves references
// to moved objects as they are until someone loads them; then a platform thread keeps the name it had, and a
// virtual thread has none.
void vm_update_thread_names(const struct hotspot *vm, uintptr_t thread, struct java_thread_names *names);

// Null if it is not known.
static inline const struct thread_name *java_thread_name(const struct java_thread_names *names) {
    return names->is_virtual ? &names->mounted : names->has_platform ? &names->platform : nullptr;
}
