#include "unwind/sites.h"

#include "native/cfi.h"
#include "unwind/simulate.h"

struct query {
    const struct locator *locator;
    enum entry_tag tag;
    uintptr_t pc;
};

static bool is_impossible_return(const struct query *query) {
    return query->tag == TAG_RETURN_SITE && !arch_follows_call(query->pc);
}

// An address inside the instruction that the site is about.
static uintptr_t instruction_address(const struct query *query) {
    return query->tag == TAG_RETURN_SITE ? query->pc - 1 : query->pc;
}

// Where nothing is pushed, a new frame gets its fp a few instructions before it gets its caller's sp.
static bool is_saving_sender(const struct query *query) {
    enum {
        FARTHEST = 8
    };
    struct arch_instruction instruction = {.flow = ARCH_FLOW_NEXT};
    uintptr_t pc = query->pc;
    for (int i = 0; !ARCH_CALL_PUSHES && i < FARTHEST && instruction.flow == ARCH_FLOW_NEXT; i++) {
        arch_decode(pc, &instruction);
        pc += instruction.length;
        if (instruction.effect_count == 1 && instruction.effects[0].kind == ARCH_STORE &&
            instruction.effects[0].reg == query->locator->vm->sender_register)
            return true;
    }
    return false;
}

static void describe_interpreter(const struct query *query, struct code_range interpreter,
                                 struct site *site) {
    site->kind = SITE_INTERPRETED;
    if (query->tag == TAG_ANCHOR_SITE)
        return;
    uintptr_t codelet = vm_codelet_description(query->locator->vm, query->pc);
    site->is_method_entry = peek_has_prefix(codelet, "method entry point");
    site->is_saving_sender =
        site->is_method_entry && query->tag == TAG_INTERRUPTED_SITE && is_saving_sender(query);
    struct simulation simulation = {GOAL_INTERPRETER_EXIT, interpreter, query->locator->vm};
    // A frame that an exception leaves is taken down before the VM is asked for the caller's handler.
    if (peek_has_prefix(codelet, "exception handling"))
        simulation.goal = GOAL_EXCEPTION;
    else if (query->tag != TAG_INTERRUPTED_SITE)
        return;
    else if (site->is_method_entry)
        simulation.goal = GOAL_METHOD_ENTRY;
    enum simulation_result result = simulate(&simulation, query->pc, &site->rule);
    // If fp is going to change on the way out, the frame is still there.
    bool fp_is_callers = site->rule.fp.base == ARCH_FP && !site->rule.fp.load;
    // A jump that stays in the frame, as to a handler, takes no return address from the stack.
    bool returns = site->rule.pc.load ? site->rule.pc.base == ARCH_SP : simulation.goal != GOAL_EXCEPTION;
    site->has_rule = result == SIMULATION_ENTERS || (result == SIMULATION_LEAVES && fp_is_callers && returns);
    if (site->has_rule)
        site->kind = result == SIMULATION_ENTERS ? SITE_ENTERING : SITE_LEAVING;
}

static bool simulate_blob(const struct query *query, const struct blob *blob, enum simulation_goal goal,
                          struct site *site) {
    struct simulation simulation = {goal, {blob->address, blob->end}, query->locator->vm, blob};
    return simulate(&simulation, query->pc, &site->rule) == SIMULATION_LEAVES;
}

// Where calls push nothing, HotSpot pushes a pair of words around a call to the VM, and pops them at once.
static int32_t bytes_borrowed_for_call(const struct query *query) {
    struct arch_instruction instruction;
    arch_decode(query->pc, &instruction);
    if (ARCH_CALL_PUSHES > 0 || query->tag != TAG_RETURN_SITE || instruction.effect_count == 0)
        return 0;
    const struct arch_effect *last = &instruction.effects[instruction.effect_count - 1];
    bool pops_pair = last->kind == ARCH_SET && last->reg == ARCH_SP && last->base == ARCH_SP &&
                     last->offset == 2 * ARCH_WORD;
    return pops_pair && instruction.effects[0].reg != ARCH_FP ? last->offset : 0;
}

static bool describe_method(const struct query *query, const struct blob *blob, struct site *site) {
    const struct hotspot *vm = query->locator->vm;
    bool interrupted = query->tag == TAG_INTERRUPTED_SITE;
    if (vm_is_deopt_handler(vm, blob, query->pc)) {
        site->kind = SITE_DEOPTIMIZED;
        site->frame_bytes = (int32_t)peek32(blob->address + vm->blob.original_pc);
        return true;
    }
    struct debug_records records = vm_debug_records(vm, blob, instruction_address(query) + 1);
    bool is_whole = query->tag == TAG_ANCHOR_SITE || (!interrupted && records.exact) ||
                    (blob->kind == BLOB_COMPILED &&
                     query->pc == blob->address + peek32(blob->address + vm->blob.exception_handler));
    if (!is_whole && is_impossible_return(query))
        return false;
    site->kind = is_whole && blob->frame_bytes > 0 ? SITE_CALL : SITE_COMPILED;
    site->is_unsplit = !is_whole && vm_is_coarse(vm, blob);
    site->location = locate_scope(query->locator, blob, site->is_unsplit ? 0 : records.scope);
    if (site->kind == SITE_COMPILED)
        site->has_rule = simulate_blob(query, blob, blob->frame_bytes > 0 ? GOAL_COMPILED : GOAL_STUB, site);
    if (blob->frame_bytes > 0)
        site->frame_bytes += bytes_borrowed_for_call(query);

    // The jump by which a call reaches the interpreter stands after the method's code, and is no frame.
    bool in_stubs = query->pc >= blob->address + peek32(blob->address + vm->blob.stubs);
    if (in_stubs && site->has_rule && site->rule.sp.offset == ARCH_CALL_PUSHES) {
        site->location = 0;
        site->is_unsplit = false;
        return true;
    }
    return site->location != 0;
}

static bool name_has(uintptr_t name, const char *part) {
    for (size_t left = peek_string_length(name, UINT8_MAX); left > 0; left--, name++) {
        if (peek_has_prefix(name, part))
            return true;
    }
    return false;
}

static enum simulation_goal goal_of_stub(uintptr_t name) {
    if (peek_has_prefix(name, "I2C/C2I"))
        return GOAL_ADAPTER;
    if (peek_has_prefix(name, "SafepointBlob") || peek_has_prefix(name, "DeoptimizationBlob"))
        return GOAL_VM_CALL;
    return name_has(name, "xception") || name_has(name, "rethrow") ? GOAL_EXCEPTION : GOAL_STUB;
}

static bool describe_stub(const struct query *query, const struct blob *blob, struct site *site) {
    if (is_impossible_return(query))
        return false;
    uintptr_t name = vm_stub_name(query->locator->vm, blob, instruction_address(query));
    site->location = locate_stub(query->locator, name);
    site->kind =
        peek_has_prefix(name, "Cont ") || peek_has_prefix(name, "cont_") || peek_has_prefix(name, "cont ")
            ? SITE_THAW
            : SITE_STUB;
    if (site->kind == SITE_STUB && (query->tag != TAG_ANCHOR_SITE || blob->frame_bytes <= 0))
        site->has_rule = simulate_blob(query, blob, goal_of_stub(name), site);
    return true;
}

static bool describe_native(const struct query *query, struct library *library, struct site *site) {
    enum {
        LONGEST_START = 44
    }; // bytes, up to its call
    uintptr_t function;
    enum cfi_result result =
        cfi_find(library->unwind_index, instruction_address(query), &function, &site->rule);
    // A damaged table may put the function's start anywhere.
    if (result != CFI_NO_FUNCTION && !in_range(function, library->code_begin, library->code_end))
        result = CFI_NO_FUNCTION;
    if (arch_is_trampoline(query->pc)) {
        result = CFI_SIGNAL_FRAME;
        function = query->pc;
    }
    // That of an old C library has no unwind table.
    if (result == CFI_NO_FUNCTION && library->start && query->pc - library->start < LONGEST_START) {
        result = CFI_OUTERMOST;
        function = library->start;
    }
    if (result != CFI_SIGNAL_FRAME && is_impossible_return(query))
        return false;
    site->owner = (uint32_t)(library - libraries.entries);
    site->entry.identity = library_place(library);
    site->location = locate_function(query->locator, library,
                                     result == CFI_NO_FUNCTION ? instruction_address(query) : function);
    site->kind = result == CFI_SIGNAL_FRAME ? SITE_SIGNAL_RETURN
                 : result == CFI_OUTERMOST  ? SITE_OUTERMOST
                                            : SITE_NATIVE;
    site->has_rule = result == CFI_RULE;
    if (result == CFI_NO_FUNCTION || result == CFI_NO_RULE) {
        struct simulation simulation = {
            GOAL_STUB, {library->code_begin, library->code_end}, query->locator->vm};
        site->has_rule = simulate(&simulation, query->pc, &site->rule) == SIMULATION_LEAVES;
    }
    return true;
}

static bool describe(const struct query *query, struct site *site) {
    const struct hotspot *vm = query->locator->vm;
    if (query->pc == 0)
        return false;
    struct code_range interpreter = vm_interpreter(vm);
    if (in_range(query->pc, interpreter.begin, interpreter.end)) {
        describe_interpreter(query, interpreter, site);
        return true;
    }
    bool is_entry = query->pc == peek(vm->code.call_stub_return);
    if (query->tag == TAG_RETURN_SITE && (is_entry || query->pc == atomic_load(&vm->return_barrier))) {
        site->kind = is_entry ? SITE_JAVA_ENTRY : SITE_BARRIER;
        return true;
    }
    struct blob blob;
    if (vm_find_blob(vm, query->pc, &blob)) {
        site->owner = (uint32_t)(query->pc - blob.address);
        site->frame_bytes = blob.frame_bytes;
        site->entry.identity = vm_blob_identity(vm, blob.address, blob.kind != BLOB_STUB);
        return blob.kind == BLOB_STUB ? describe_stub(query, &blob, site)
                                      : describe_method(query, &blob, site);
    }
    struct library *library = libraries_find(instruction_address(query));
    return library && describe_native(query, library, site);
}

static_assert(sizeof(struct site) == CATALOG_SLOT_SIZE, "a site fills a slot");

bool site_find_interrupted(const struct locator *locator, uintptr_t pc, struct site *site) {
    uint64_t key = catalog_key(TAG_INTERRUPTED_SITE, pc);
    if (catalog_read_slot(&locator->catalog, key, &site->entry) && site_is_current(locator->vm, site, pc))
        return true;
    *site = (struct site){.entry.key = key};
    if (!describe(&(struct query){locator, TAG_INTERRUPTED_SITE, pc}, site))
        return false;
    catalog_write_slot(&locator->catalog, &site->entry);
    return true;
}

const struct site *site_create(const struct locator *locator, enum entry_tag tag, uintptr_t pc) {
    struct site site = {};
    if (!describe(&(struct query){locator, tag, pc}, &site))
        return nullptr;
    uint32_t id =
        catalog_allocate(&locator->catalog, site.has_rule ? sizeof(site) : offsetof(struct site, rule));
    if (!id)
        return nullptr;
    struct site *stored = catalog_entry(&locator->catalog, id);
    __builtin_memcpy(stored, &site, offsetof(struct site, rule));
    if (site.has_rule)
        stored->rule = site.rule;
    catalog_publish(&locator->catalog, id, catalog_key(tag, pc), site.entry.identity);
    return stored;
}
