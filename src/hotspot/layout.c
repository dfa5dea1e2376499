// Fills in struct hotspot from the VM's tables. Fields are chosen by what is present, not by version.
#include "hotspot/hotspot.h"

#include <dlfcn.h>
#include <string.h>

#include "hotspot/flags.h"

// `names` holds alternatives with '|' between them; an empty last one makes the member optional.
// An alternative is a field, a type (for its size), or for a blob part two fields with '+' between them.
struct need {
    size_t member;
    bool is_blob_part;
    const char *names;
};

#define WORD(member, names) {offsetof(struct hotspot, member), false, names}
#define PART(member, names) {offsetof(struct hotspot, member), true, names}

static const struct need needs[] = {
    WORD(code.heaps, "CodeCache::_heaps|CodeCache::_heap"),
    WORD(code.only_heap, "CodeCache::_heap|"),
    WORD(code.array_length, "GrowableArrayBase::_len|GenericGrowableArray::_len"),
    WORD(code.array_data, "GrowableArray<int>::_data"),
    WORD(code.memory, "CodeHeap::_memory"),
    WORD(code.segment_map, "CodeHeap::_segmap"),
    WORD(code.segment_shift, "CodeHeap::_log2_segment_size"),
    WORD(code.space_low, "VirtualSpace::_low"),
    WORD(code.space_high, "VirtualSpace::_high"),
    WORD(code.block_size, "HeapBlock"),
    WORD(code.block_used, "HeapBlock::Header::_used"),
    WORD(code.interpreter, "AbstractInterpreter::_code"),
    WORD(code.queue_buffer, "StubQueue::_stub_buffer"),
    WORD(code.queue_limit, "StubQueue::_buffer_limit"),
    WORD(code.codelet_size, "InterpreterCodelet::_size"),
    WORD(code.codelet_description, "InterpreterCodelet::_description"),
    WORD(code.call_stub_return, "StubRoutines::_call_stub_return_address"),

    WORD(blob.name, "CodeBlob::_name"),
    WORD(blob.size, "CodeBlob::_size"),
    WORD(blob.frame_size, "CodeBlob::_frame_size"),
    WORD(blob.method, "nmethod::_method|CompiledMethod::_method"),
    WORD(blob.compile_id, "nmethod::_compile_id"),
    WORD(blob.level, "nmethod::_comp_level"),
    WORD(blob.original_pc, "nmethod::_orig_pc_offset"),
    WORD(blob.stubs, "nmethod::_stub_offset"),
    WORD(blob.exception_handler, "nmethod::_exception_offset"),
    PART(blob.code, "CodeBlob::_code_begin|CodeBlob::_code_offset"),
    PART(blob.pcs, "nmethod::_immutable_data+nmethod::_scopes_pcs_offset|nmethod::_scopes_pcs_offset"),
    PART(blob.pcs_end, "nmethod::_immutable_data+nmethod::_scopes_data_offset|nmethod::_dependencies_offset"),
    PART(blob.scopes,
         "nmethod::_immutable_data+nmethod::_scopes_data_offset|CompiledMethod::_scopes_data_begin|"
         "nmethod::_scopes_data_offset"),
    PART(blob.metadata, "CodeBlob::_mutable_data+CodeBlob::_relocation_size|nmethod::_metadata_offset"),
    PART(blob.deopt_handler,
         "nmethod::_deopt_handler_offset|CompiledMethod::_deopt_handler_begin|nmethod::_deoptimize_offset"),
    PART(blob.deopt_mh_handler, "nmethod::_deopt_mh_handler_offset|CompiledMethod::_deopt_mh_handler_begin|"
                                "nmethod::_deoptimize_mh_offset|"),
    WORD(blob.pc_size, "PcDesc"),
    WORD(blob.pc_offset, "PcDesc::_pc_offset"),
    WORD(blob.pc_scope, "PcDesc::_scope_decode_offset"),

    WORD(method.const_method, "Method::_constMethod"),
    WORD(method.access_flags, "Method::_access_flags"),
    WORD(method.const_size, "ConstMethod"),
    WORD(method.constants, "ConstMethod::_constants"),
    WORD(method.flags, "ConstMethod::_flags._flags|ConstMethod::_flags"),
    WORD(method.code_size, "ConstMethod::_code_size"),
    WORD(method.max_locals, "ConstMethod::_max_locals"),
    WORD(method.name_index, "ConstMethod::_name_index"),
    WORD(method.signature_index, "ConstMethod::_signature_index"),
    WORD(method.pool_size, "ConstantPool"),
    WORD(method.pool_holder, "ConstantPool::_pool_holder"),
    WORD(method.pool_length, "ConstantPool::_length"),
    WORD(method.pool_tags, "ConstantPool::_tags"),
    WORD(method.array_bytes, "Array<u1>::_data"),
    WORD(method.class_name, "Klass::_name"),
    WORD(method.class_layout, "Klass::_layout_helper"),
    WORD(method.class_state, "InstanceKlass::_init_state|"),
    WORD(method.symbol_length, "Symbol::_length"),
    WORD(method.symbol_body, "Symbol::_body"),
    WORD(method.symbol_hash, "Symbol::_hash_and_refcount|Symbol::_identity_hash"),
    WORD(method.shared_begin, "MetaspaceObj::_shared_metaspace_base|"),
    WORD(method.shared_end, "MetaspaceObj::_shared_metaspace_top|"),

    WORD(thread.anchor, "JavaThread::_anchor"),
    WORD(thread.anchor_sp, "JavaFrameAnchor::_last_Java_sp"),
    WORD(thread.anchor_pc, "JavaFrameAnchor::_last_Java_pc"),
    WORD(thread.anchor_fp, "JavaFrameAnchor::_last_Java_fp"),
    WORD(thread.wrapper_anchor, "JavaCallWrapper::_anchor"),
    WORD(thread.state, "JavaThread::_thread_state"),
    WORD(thread.os_thread, "Thread::_osthread|JavaThread::_osthread"),
    WORD(thread.os_thread_id, "OSThread::_thread_id"),
    WORD(thread.stack_base, "JavaThread::_stack_base|Thread::_stack_base"),
    WORD(thread.stack_size, "JavaThread::_stack_size|Thread::_stack_size"),
    WORD(thread.unpacking, "JavaThread::_vframe_array_head"),
    WORD(thread.unpacked_frames, "vframeArray::_frames"),
    WORD(thread.unpacked_original, "vframeArray::_original"),
    WORD(thread.object, "JavaThread::_threadObj"),
    WORD(thread.virtual_object, "JavaThread::_vthread|"),
    WORD(thread.continuation_entry, "JavaThread::_cont_entry|"),
    WORD(thread.method_handle_return, "JavaThread::_is_method_handle_return|"),
    WORD(thread.allocated, "Thread::_allocated_bytes|"),
    WORD(thread.buffer, "Thread::_tlab|"),
    WORD(thread.buffer_start, "ThreadLocalAllocBuffer::_start|"),
    WORD(thread.buffer_top, "ThreadLocalAllocBuffer::_top|"),
    WORD(thread.compiler_env, "CompilerThread::_env|"),
    WORD(thread.env_task, "ciEnv::_task|"),
    WORD(thread.task_method, "CompileTask::_method|"),

    WORD(monitor.pending, "JavaThread::_current_pending_monitor|Thread::_current_pending_monitor|"),
    WORD(monitor.owner, "ObjectMonitor::_owner|"),
    WORD(monitor.stack_locker, "ObjectMonitor::_stack_locker|"),
    WORD(monitor.owner_id, "JavaThread::_monitor_owner_id|"),
    WORD(monitor.lock_stack, "JavaThread::_lock_stack|"),
    WORD(monitor.lock_stack_top, "LockStack::_top|"),
    WORD(monitor.lock_stack_base, "LockStack::_base[0]|"),

    WORD(heap.collections, "CollectedHeap::_total_collections|"),
    WORD(heap.oop_base,
         "CompressedOops::_base|CompressedOops::_narrow_oop._base|Universe::_narrow_oop._base"),
    WORD(heap.oop_shift,
         "CompressedOops::_shift|CompressedOops::_narrow_oop._shift|Universe::_narrow_oop._shift"),
    WORD(heap.class_base, "CompressedKlassPointers::_base|CompressedKlassPointers::_narrow_klass._base|"
                          "Universe::_narrow_klass._base"),
    WORD(heap.class_shift, "CompressedKlassPointers::_shift|CompressedKlassPointers::_narrow_klass._shift|"
                           "Universe::_narrow_klass._shift"),

    WORD(region.heap, "Universe::_collectedHeap|"),
    WORD(region.reserved, "CollectedHeap::_reserved|"),
    WORD(region.threads, "Threads::_thread_list|ThreadsSMRSupport::_java_thread_list|"),
    WORD(region.next_thread, "JavaThread::_next|"),
    WORD(region.thread_count, "ThreadsList::_length|"),
    WORD(region.thread_array, "ThreadsList::_threads|"),
    WORD(region.object_class, "vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]|"
                              "SystemDictionary::_well_known_klasses[SystemDictionary::Object_klass_knum]|"),
    WORD(region.superclass, "Klass::_super|"),
    WORD(region.subclass, "Klass::_subklass|"),
    WORD(region.sibling, "Klass::_next_sibling|"),
    WORD(region.constants, "InstanceKlass::_constants|"),

    WORD(java_command, "Arguments::_java_command|"),

    WORD(flag.table, "JVMFlag::flags|Flag::flags"),
    WORD(flag.count, "JVMFlag::numFlags|Flag::numFlags"),
    WORD(flag.size, "JVMFlag|Flag"),
    WORD(flag.name, "JVMFlag::_name|Flag::_name"),
    WORD(flag.address, "JVMFlag::_addr|Flag::_addr"),
    WORD(flag.origin, "JVMFlag::_flags|Flag::_flags"),
};

static bool find_word(const struct vm_tables *tables, const char *name, size_t length, intptr_t *word) {
    struct vm_field field;
    if (vm_tables_field(tables, name, length, &field)) {
        *word = field.value;
        return true;
    }
    *word = (intptr_t)vm_tables_type_size(tables, name, length);
    return *word != 0;
}

static bool find_part(const struct vm_tables *tables, const char *name, size_t length,
                      struct blob_part *out) {
    struct blob_part part = {};
    for (const char *end = name + length; name < end; name += length + 1) {
        struct vm_field field;
        length = strcspn(name, "+|");
        if (!vm_tables_field(tables, name, length, &field))
            return false;
        if (strcmp(field.type, "address") == 0)
            part.pointer = field.value;
        else if (strcmp(field.type, "int") == 0)
            part.offset = field.value;
        else
            return false;
    }
    *out = part;
    return true;
}

static struct error *missing(const char *names) {
    return error_create("this JVM's layout is not understood: it does not export %.*s",
                        (int)strcspn(names, "+|"), names);
}

static struct error *meet(struct hotspot *vm, const struct vm_tables *tables, const struct need *need) {
    void *member = (char *)vm + need->member;
    for (const char *name = need->names;; name++) {
        size_t length = strcspn(name, "|");
        if (length == 0 || (need->is_blob_part ? find_part(tables, name, length, member)
                                               : find_word(tables, name, length, member)))
            return nullptr;
        name += length;
        if (!*name)
            return missing(need->names);
    }
}

static bool find_field(const struct vm_tables *tables, const char *name, struct vm_field *field) {
    return vm_tables_field(tables, name, strlen(name), field);
}

// What the tables do not say.
static struct error *infer(struct hotspot *vm, const struct vm_tables *tables) {
    static const char release[] = "Abstract_VM_Version::_s_vm_release";
    struct vm_field field;
    if (!find_field(tables, release, &field))
        return missing(release);
    Dl_info library;
    vm->library_bias = dladdr((void *)field.value, &library) ? (uintptr_t)library.dli_fbase : 0;
    vm->release = *(const char *const *)field.value;
    // JDK 8's VM calls itself 25.
    vm->version = vm->code.only_heap ? 8 : (unsigned)strtoul(vm->release, nullptr, 10);
    vm->number_bias = vm->version >= 20;
    vm->sender_register = vm->version >= 20 ? ARCH_SENDER_SP_JDK20 : ARCH_SENDER_SP;
    vm->bcp_slot = vm->version == 8 ? ARCH_SLOT_BCP_JDK8 : ARCH_SLOT_BCP;

    // JDK 23 and 24 keep metadata in a way of their own.
    if (vm->blob.pcs.pointer && !vm->blob.metadata.pointer)
        return missing("CodeBlob::_mutable_data");
    if (find_field(tables, "Symbol::_hash_and_refcount", &field))
        vm->method.symbol_hash += (intptr_t)sizeof(uint16_t); // the high half
    vm->thread.object_is_handle =
        find_field(tables, "JavaThread::_threadObj", &field) && strcmp(field.type, "OopHandle") == 0;
    // A walk checks this guess each time it relies on it.
    enum {
        ENTRY_AFTER_METHOD_HANDLE_RETURN = 32
    };
    if (hotspot_has_continuations(vm) && !vm->thread.continuation_entry)
        vm->thread.continuation_entry = vm->thread.method_handle_return + ENTRY_AFTER_METHOD_HANDLE_RETURN;
    return nullptr;
}

struct error *hotspot_init(struct hotspot *vm, const struct vm_tables *tables) {
    *vm = (struct hotspot){};
    for (size_t i = 0; i < ARRAY_SIZE(needs); i++)
        TRY(meet(vm, tables, &needs[i]));
    TRY(infer(vm, tables));
    vm->heap.compressed_oops = vm_flag(vm, "UseCompressedOops", false);
    vm->heap.compressed_classes = vm_flag(vm, "UseCompressedClassPointers", true);
    vm->heap.compact_headers = vm_flag(vm, "UseCompactObjectHeaders", false);
    vm->heap.is_zgc = vm_flag(vm, "UseZGC", false);
    vm->heap.coloured_oops = vm->heap.is_zgc && vm_flag(vm, "ZGenerational", vm->version > 21);
    vm->heap.forwarding_marks = vm_flag(vm, "UseShenandoahGC", false);
    return nullptr;
}
