#include "hotspot/thread.h"

#include "base/text.h"
#include "hotspot/continuation.h"
#include "hotspot/heap.h"

struct compilation vm_current_compilation(const struct hotspot *vm, uintptr_t thread) {
    // The compilation's environment is a local variable of the function that drives it.
    uintptr_t env = vm->thread.compiler_env ? peek(thread + vm->thread.compiler_env) : 0;
    uintptr_t task = env && vm_is_on_stack(vm, thread, env) ? peek(env + vm->thread.env_task) : 0;
    return task ? (struct compilation){env, peek(task + vm->thread.task_method)} : (struct compilation){};
}

// Objects move only while a thread is in some other state, except under the concurrent collectors.
static bool holds_off_collection(const struct hotspot *vm, uintptr_t thread) {
    uint32_t state = vm_thread_state(vm, thread);
    return state == THREAD_IN_VM || state == THREAD_IN_JAVA;
}

static bool read_string(const struct hotspot *vm, uintptr_t string, struct thread_name *name) {
    if (!vm_is_instance(vm, string, "java/lang/String"))
        return false;
    bool has_bytes = vm->field.string_coder != 0; // on JDK 8, chars
    uintptr_t array = vm_object_at(vm, string + vm->field.string_value);
    if (!vm_is_instance(vm, array, has_bytes ? "[B" : "[C"))
        return false;
    size_t width = !has_bytes || peek8(string + vm->field.string_coder) ? 2 : 1, length = 0;
    struct cursor characters = cursor_over(
        array + vm->field.array_data, (size_t)peek32(array + vm->field.array_length) * (has_bytes ? 1 : 2));
    while (cursor_left(&characters) && length + 3 <= sizeof(name->text))
        length += utf8_encode((uint32_t)cursor_unsigned(&characters, width), name->text + length);
    name->length = (uint16_t)length;
    return true;
}

// Handles are plain words, whether or not references in the heap are compressed.
static uintptr_t thread_object(const struct hotspot *vm, uintptr_t field) {
    uintptr_t value = peek(field);
    return vm->thread.object_is_handle && value ? vm_object(vm, peek(value)) : value;
}

uintptr_t vm_thread_object(const struct hotspot *vm, uintptr_t thread) {
    return thread_object(
        vm, thread + (vm_continuation_entry(vm, thread, 0) ? vm->thread.virtual_object : vm->thread.object));
}

bool vm_read_thread_name(const struct hotspot *vm, uintptr_t object, struct thread_name *name) {
    return object && read_string(vm, vm_object_at(vm, object + vm->field.thread_name), name);
}

bool vm_is_carrier(const struct hotspot *vm, uintptr_t thread) {
    return vm_is_instance(vm, thread_object(vm, thread + vm->thread.object),
                          "jdk/internal/misc/CarrierThread");
}

void vm_update_thread_names(const struct hotspot *vm, uintptr_t thread, struct java_thread_names *names) {
    if (!atomic_load_explicit(&vm->knows_fields, memory_order_acquire))
        return;
    uintptr_t platform = thread_object(vm, thread + vm->thread.object);
    uintptr_t mounted =
        hotspot_has_continuations(vm) ? thread_object(vm, thread + vm->thread.virtual_object) : 0;
    bool differ = mounted && mounted != platform;
    names->is_virtual = differ && vm_continuation_entry(vm, thread, 0);
    // If ZGC has moved the platform thread, Thread.currentThread() mends only the second handle.
    if (differ && !names->is_virtual && vm->heap.is_zgc &&
        !vm_is_instance(vm, mounted, "java/lang/VirtualThread"))
        platform = mounted;
    if (names->is_virtual) {
        names->virtual_id =
            peek(vm->monitor.owner_id ? thread + vm->monitor.owner_id : mounted + vm->field.thread_id);
        // One virtual thread's name soon gets the address of another's, so it is read each time.
        if (!vm_read_thread_name(vm, mounted, &names->mounted))
            names->mounted.length = 0;
        return;
    }
    uintptr_t string = platform ? vm_reference_at(vm, platform + vm->field.thread_name) : 0;
    if (string && string != names->string && read_string(vm, vm_object(vm, string), &names->platform)) {
        names->has_platform = true;
        names->string = holds_off_collection(vm, thread) ? string : 0;
    }
}
