#include "hotspot/code.h"

#include "hotspot/numbers.h"

uintptr_t vm_codelet_description(const struct hotspot *vm, uintptr_t pc) {
    struct code_range interpreter = vm_interpreter(vm);
    uintptr_t codelet = interpreter.begin;
    for (uint32_t size; (size = peek32(codelet + vm->code.codelet_size)) && codelet < interpreter.end;
         codelet += size) {
        if (pc < codelet + size)
            return peek(codelet + vm->code.codelet_description);
    }
    return 0;
}

static bool is_in_heap(const struct hotspot *vm, uintptr_t heap, uintptr_t address) {
    return heap && in_range(address, peek(heap + vm->code.memory + vm->code.space_low),
                            peek(heap + vm->code.memory + vm->code.space_high));
}

// 0 after the last.
static uintptr_t heap_by_number(const struct hotspot *vm, size_t number) {
    enum {
        MAX_HEAPS = 8
    };
    uintptr_t heaps = peek(vm->code.heaps);
    if (!heaps || vm->code.only_heap)
        return number ? 0 : heaps;
    return number < MIN(peek32(heaps + vm->code.array_length), MAX_HEAPS)
               ? peek(peek(heaps + vm->code.array_data) + number * ARCH_WORD)
               : 0;
}

uintptr_t vm_code_heap_at(const struct hotspot *vm, uintptr_t address) {
    uintptr_t heap;
    for (size_t i = 0; (heap = heap_by_number(vm, i)) && !is_in_heap(vm, heap, address);)
        i++;
    return heap;
}

// A block starts with its length in segments.
uint32_t vm_last_compilation(const struct hotspot *vm) {
    uint32_t last = 0;
    uintptr_t heap;
    for (size_t i = 0; (heap = heap_by_number(vm, i)); i++) {
        unsigned shift = peek32(heap + vm->code.segment_shift) & 31;
        for (uintptr_t block = peek(heap + vm->code.memory + vm->code.space_low), length;
             is_in_heap(vm, heap, block) && (length = peek32(block)); block += length << shift) {
            uintptr_t blob = block + vm->code.block_size;
            if (peek8(block + vm->code.block_used) && peek_has_prefix(peek(blob + vm->blob.name), "nmethod"))
                last = MAX(last, peek32(blob + vm->blob.compile_id));
        }
    }
    return last;
}

// A heap's segment map has a byte for each segment: how many to step back towards the start of the block.
static uintptr_t find_block(const struct hotspot *vm, uintptr_t heap, uintptr_t pc) {
    enum {
        FREE = 0xff
    };
    uintptr_t low = peek(heap + vm->code.memory + vm->code.space_low);
    uintptr_t map = peek(heap + vm->code.segment_map + vm->code.space_low);
    unsigned shift = peek32(heap + vm->code.segment_shift) & 63;
    size_t segment = (pc - low) >> shift;
    for (uint8_t step; (step = peek8(map + segment)); segment -= step) {
        if (step == FREE || step > segment)
            return 0;
    }
    return low + (segment << shift);
}

bool vm_find_blob(const struct hotspot *vm, uintptr_t pc, struct blob *blob) {
    uintptr_t heap = vm_code_heap_at(vm, pc), block = heap ? find_block(vm, heap, pc) : 0;
    if (!block || !peek8(block + vm->code.block_used))
        return false;
    blob->address = block + vm->code.block_size;
    blob->end = blob->address + peek32(blob->address + vm->blob.size);
    blob->name = peek(blob->address + vm->blob.name);
    blob->frame_bytes = (int32_t)(peek32(blob->address + vm->blob.frame_size) * ARCH_WORD);
    blob->kind = peek_has_prefix(blob->name, "nmethod")          ? BLOB_COMPILED
                 : peek_has_prefix(blob->name, "native nmethod") ? BLOB_NATIVE_WRAPPER
                                                                 : BLOB_STUB;
    return in_range(pc, blob->address, blob->end);
}

uintptr_t vm_stub_name(const struct hotspot *vm, const struct blob *blob, uintptr_t pc) {
    uintptr_t name = blob->name;
    // Only a part of the blob can have a better name than the blob's own.
    uintptr_t best_size = blob->end - vm_blob_part(blob, vm->blob.code);
    for (unsigned i = atomic_load(&vm->stub_name_count); i-- > 0;) {
        const struct stub_name *stub = &vm->stub_names[i];
        if (in_range(pc, stub->begin, stub->end) && stub->begin > blob->address &&
            stub->end - stub->begin < best_size) {
            name = (uintptr_t)stub->name;
            best_size = stub->end - stub->begin;
        }
    }
    return name;
}

bool vm_is_deopt_handler(const struct hotspot *vm, const struct blob *blob, uintptr_t pc) {
    return blob->kind == BLOB_COMPILED && (pc == vm_blob_part(blob, vm->blob.deopt_handler) ||
                                           pc == vm_blob_part(blob, vm->blob.deopt_mh_handler));
}

struct debug_records vm_debug_records(const struct hotspot *vm, const struct blob *blob, uintptr_t pc) {
    struct debug_records records = {};
    uintptr_t table = vm_blob_part(blob, vm->blob.pcs), end = vm_blob_part(blob, vm->blob.pcs_end);
    if (blob->kind != BLOB_COMPILED || end < table)
        return records;
    int32_t offset = (int32_t)(pc - vm_blob_part(blob, vm->blob.code));
    size_t size = (size_t)vm->blob.pc_size, count = (end - table) / size, low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if ((int32_t)peek32(table + middle * size + vm->blob.pc_offset) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    uintptr_t record = table + low * size;
    if (low < count) {
        records.scope = peek32(record + vm->blob.pc_scope);
        records.exact = records.scope && (int32_t)peek32(record + vm->blob.pc_offset) == offset;
    }

    return records;
}

bool vm_read_scope(const struct hotspot *vm, const struct blob *blob, uint32_t offset, struct scope *scope) {
    enum {
        SIX_NUMBERS = 30
    };
    struct cursor record = cursor_over(vm_blob_part(blob, vm->blob.scopes) + offset, SIX_NUMBERS);
    scope->caller = vm_read_number(&record, vm->number_bias);
    size_t method_number = vm_read_number(&record, vm->number_bias);
    scope->bci = (int32_t)(vm_read_number(&record, vm->number_bias) - 1);
    scope->has_values = false;
    for (int list = 0; vm->may_have_coarse_code && list < 3; list++)
        scope->has_values |= vm_read_number(&record, vm->number_bias) != 0;
    if (method_number == 0 || scope->caller >= offset)
        return false;
    scope->method = peek(vm_blob_part(blob, vm->blob.metadata) + (method_number - 1) * ARCH_WORD);
    return true;
}

// At a safepoint the VM must be able to rebuild the frame, so a record that leaves out its method's locals is
// from between safepoints. Only C1 also leaves them out where an exception must end the method.
bool vm_is_coarse(const struct hotspot *vm, const struct blob *blob) {
    enum {
        RECORDS_TRIED = 24
    };
    if (!vm->may_have_coarse_code || blob->kind != BLOB_COMPILED)
        return false;
    if (vm_is_from_c1(vm, blob) && peek32(blob->address + vm->blob.compile_id) <= vm->last_coarse_compilation)
        return true;
    uintptr_t record = vm_blob_part(blob, vm->blob.pcs), end = vm_blob_part(blob, vm->blob.pcs_end);
    for (int i = 0; i < RECORDS_TRIED && record < end; i++, record += vm->blob.pc_size) {
        struct scope scope;
        uint32_t offset = peek32(record + vm->blob.pc_scope);
        if (offset && vm_read_scope(vm, blob, offset, &scope) && !scope.has_values &&
            (scope.bci < 0 || peek16(peek(scope.method + vm->method.const_method) + vm->method.max_locals)))
            return false;
    }
    return true;
}
