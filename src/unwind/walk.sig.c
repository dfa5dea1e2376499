// Each step shows one frame and finds its caller. A caller is accepted only if its pc is one that a call can
// return to, so a wrong guess ends as a broken stack and not as a false one.
#include "unwind/walk.h"

#include "hotspot/continuation.h"
#include "hotspot/method.h"
#include "hotspot/thread.h"
#include "unwind/prologue.h"
#include "unwind/sites.h"

enum {
    MAX_STEPS = 1 << 22,
    NOT_MOUNTED = 1,              // in place of a continuation's entry
    ANCHOR_SLACK = 4 * ARCH_WORD, // a helper's return address and alignment
};

// A step returns one of these, or the marker that ends a broken stack.
enum {
    STEP_ON = MARKER_NONE,
    STEP_DONE = MARKER_COUNT
};

struct registers {
    uintptr_t pc, sp, fp, spare;
    uintptr_t context; // of the signal, if the frame was interrupted: then all its registers are known
};

struct walk {
    struct locator locator;
    const struct hotspot *vm;
    struct trace *trace;
    uintptr_t thread;
    bool java_only, has_java;

    struct registers at;
    const struct site *site;
    struct site *interrupted_site; // room for one
    uint32_t interpreted;          // the location, if the site is SITE_INTERPRETED
    struct anchor anchor;          // of the next Java frames, if native code is in the way
    struct compilation compilation;
    uint32_t unpacking; // interpreter frames ahead that a deoptimisation has not filled in yet

    uintptr_t continuation; // its entry, while the walk is in its chunks
    struct chunk chunk;
};

// Makes room in a full trace by dropping frames from its middle.
__attribute__((noinline)) static void cut_middle(struct trace *trace) {
    uint32_t kept = trace->depth / 2 + 1;
    trace->frames[kept] = MARKER_TRUNCATED;
    for (uint32_t i = 0; i < kept; i++)
        trace->frames[kept + 1 + i] = trace->frames[trace->count - kept + i];
    trace->count = 2 * kept + 1;
}

static void show(struct walk *walk, uint32_t id) {
    struct trace *trace = walk->trace;
    if (UNLIKELY(trace->count == trace_capacity(trace->depth)))
        cut_middle(trace);
    trace->frames[trace->count++] = id;
}

static void show_java(struct walk *walk, uint32_t id) {
    walk->has_java = true;
    if (id)
        show(walk, id);
}

static void show_native(struct walk *walk, uint32_t id) {
    if (!walk->java_only)
        show(walk, id);
}

// An interpreter frame is filled in from the top. What has not been pushed yet is still in a register.
static uint32_t locate_interrupted_frame(const struct walk *walk, const struct registers *at) {
    uintptr_t method_slot = at->fp + ARCH_SLOT_METHOD, bcp_slot = at->fp + walk->vm->bcp_slot;
    uintptr_t method =
        method_slot < at->sp ? arch_context_register(at->context, ARCH_METHOD) : peek(method_slot);
    struct cursor code = vm_method_bytecodes(walk->vm, method);
    uintptr_t live = arch_context_register(at->context, ARCH_BCP);
    uintptr_t bcp = bcp_slot < at->sp                         ? code.position
                    : in_range(live, code.position, code.end) ? live
                                                              : peek(bcp_slot);
    return locate_bytecode(&walk->locator, method, bcp);
}

static uint32_t locate_interpreted(const struct walk *walk, const struct registers *at) {
    if (at->fp < at->sp || at->fp % ARCH_WORD)
        return 0;
    if (UNLIKELY(walk->unpacking))
        return MARKER_DEOPTIMIZING;
    if (at->context)
        return locate_interrupted_frame(walk, at);
    uintptr_t method = peek(at->fp + ARCH_SLOT_METHOD), bcp = peek(at->fp + walk->vm->bcp_slot);
    // While JDK 8 collects, the frames have indexes in place of addresses.
    if (UNLIKELY(bcp <= UINT16_MAX) && walk->vm->version == 8)
        bcp += vm_method_bytecodes(walk->vm, method).position;
    return locate_bytecode(&walk->locator, method, bcp);
}

// Moves to a frame, if it is one.
static inline bool move_to_site(struct walk *walk, const struct site *site, const struct registers *frame) {
    if (!site)
        return false;
    if (site->kind == SITE_INTERPRETED) {
        walk->interpreted = locate_interpreted(walk, frame);
        // A method's entry can pass a GC barrier, and save registers, before it has pushed its bcp.
        if (UNLIKELY(!walk->interpreted) && site->is_method_entry && frame->fp > frame->sp)
            walk->interpreted =
                locate_method(&walk->locator, peek(frame->fp + ARCH_SLOT_METHOD), FRAME_INTERPRETED);
        if (!walk->interpreted)
            return false;
    }
    walk->at = *frame;
    walk->site = site;
    return true;
}

static inline bool move_to(struct walk *walk, enum entry_tag tag, const struct registers *frame) {
    return move_to_site(walk, site_find(&walk->locator, tag, frame->pc), frame);
}

static bool move_to_interrupted(struct walk *walk, uintptr_t context) {
    struct registers frame = {arch_context_pc(context), arch_context_register(context, ARCH_SP),
                              arch_context_register(context, ARCH_FP),
                              arch_context_register(context, ARCH_SPARE), context};
    if (site_find_interrupted(&walk->locator, frame.pc, walk->interrupted_site) &&
        move_to_site(walk, walk->interrupted_site, &frame))
        return true;
    walk->at = frame;
    walk->site = nullptr;
    return false;
}

// Of a whole frame that ends at `end`.
static inline uintptr_t return_address_of(uintptr_t end) {
    return arch_return_address(peek(end - ARCH_SLOT_END + ARCH_SLOT_RETURN));
}

// The caller of a whole frame that ends at `end`. In a chunk, a saved fp is a number of words.
static inline struct registers caller_of(const struct walk *walk, uintptr_t end, uintptr_t caller_sp) {
    uintptr_t fp_slot = end - ARCH_SLOT_END + ARCH_SLOT_SAVED_FP, fp = peek(fp_slot);
    return (struct registers){return_address_of(end), caller_sp,
                              walk->continuation ? fp_slot + fp * ARCH_WORD : fp};
}

static bool return_from(struct walk *walk, uintptr_t end, uintptr_t caller_sp) {
    struct registers caller = caller_of(walk, end, caller_sp);
    return move_to(walk, TAG_RETURN_SITE, &caller);
}

static uintptr_t evaluate(const struct registers *at, struct rule_value value, uintptr_t caller_sp) {
    uintptr_t base = value.base == RULE_CALLER_SP ? caller_sp
                     : value.base == ARCH_SP      ? at->sp
                     : value.base == ARCH_FP      ? at->fp
                     : value.base == ARCH_SPARE   ? at->spare
                     : at->context                ? arch_context_register(at->context, value.base)
                                                  : 0;
    return base && value.load ? peek(base + value.offset) + value.addend : base ? base + value.offset : 0;
}

static struct registers apply(const struct registers *at, const struct rule *rule) {
    uintptr_t sp = evaluate(at, rule->sp, 0);
    return (struct registers){arch_return_address(evaluate(at, rule->pc, sp)), sp, evaluate(at, rule->fp, sp),
                              evaluate(at, rule->spare, sp)};
}

// An interrupted frame may be empty, or even have popped some of its caller's arguments. Any other is empty
// only if a register has its return address.
static bool move_to_caller(struct walk *walk, const struct registers *caller) {
    const struct registers *at = &walk->at;
    bool is_empty =
        !ARCH_CALL_PUSHES && caller->sp == at->sp && caller->pc == at->spare && caller->pc != at->pc;
    return (at->context ? caller->sp != 0 : caller->sp > at->sp || is_empty) &&
           move_to(walk, TAG_RETURN_SITE, caller);
}

// Tries the site's rule, and then that its frame is whole.
static bool return_by_site(struct walk *walk) {
    const struct site *site = walk->site;
    // The caller of a compiled method has aligned the stack. A guess that is off by a word shows here, where
    // a stale return address in that word would not.
    uintptr_t alignment = site->kind == SITE_COMPILED && site->frame_bytes > 0 ? ARCH_STACK_ALIGNMENT : 1;
    struct registers caller = site->has_rule ? apply(&walk->at, &site->rule) : (struct registers){};
    if (caller.sp % alignment == 0 && move_to_caller(walk, &caller))
        return true;
    uintptr_t end = walk->at.sp + site->frame_bytes;
    return site->frame_bytes > 0 && end % alignment == 0 && return_from(walk, end, end);
}

static bool has_anchor(const struct walk *walk) {
    return walk->anchor.sp && walk->anchor.sp >= walk->at.sp;
}

static bool move_to_anchor(struct walk *walk) {
    struct anchor anchor = walk->anchor;
    walk->anchor.sp = 0;
    struct registers frame = {anchor.pc ? anchor.pc : return_address_of(anchor.sp), anchor.sp, anchor.fp};
    return move_to(walk, TAG_ANCHOR_SITE, &frame);
}

// When the way is lost above the Java frames, the anchor still leads to them.
static unsigned skip_to_anchor(struct walk *walk, enum marker otherwise) {
    if (!has_anchor(walk))
        return otherwise;
    show_native(walk, MARKER_UNKNOWN);
    return move_to_anchor(walk) ? STEP_ON : MARKER_BROKEN_ANCHOR;
}

static unsigned leave_continuation(struct walk *walk, uintptr_t entry) {
    if (entry == NOT_MOUNTED)
        return STEP_DONE;
    uintptr_t end = entry + CONTINUATION_ENTRY_SIZE + ARCH_SLOT_END;
    walk->continuation = 0;
    walk->chunk.end = UINTPTR_MAX;
    show_java(walk, locate_continuation_entry(&walk->locator));
    return entry && return_from(walk, end, end) ? STEP_ON : MARKER_BROKEN_CONTINUATION;
}

// Goes on in the first chunk with frames, or else on the carrier's stack.
static unsigned enter_chunk(struct walk *walk, uintptr_t object) {
    for (unsigned empty = 0; object; object = walk->chunk.parent) {
        if (++empty > UINT8_MAX || !vm_read_chunk(walk->vm, object, &walk->chunk))
            return MARKER_BROKEN_CONTINUATION;
        if (walk->chunk.sp >= walk->chunk.end)
            continue;
        // A thread that the VM has unmounted was frozen at its anchor.
        bool is_anchor = walk->continuation == NOT_MOUNTED && !walk->site;
        struct registers first = caller_of(walk, walk->chunk.sp, walk->chunk.sp);
        return move_to(walk, is_anchor ? TAG_ANCHOR_SITE : TAG_RETURN_SITE, &first)
                   ? STEP_ON
                   : MARKER_BROKEN_CONTINUATION;
    }
    return leave_continuation(walk, walk->continuation);
}

static bool is_yield(const struct names *names) {
    static const char text[] = "jdk/internal/vm/Continuation"
                               "doYield";
    return names->owner_length + names->name_length == sizeof(text) - 1 &&
           __builtin_memcmp(names->text, text, sizeof(text) - 1) == 0;
}

// At the end of a freeze the frames are in the chunk already, but have not yet left the stack.
static void drop_frames_seen_twice(struct walk *walk) {
    struct trace *trace = walk->trace;
    uint32_t first_frozen = walk->site->kind == SITE_INTERPRETED ? walk->interpreted : walk->site->location;
    for (uint32_t i = 0; i + 1 < trace->count; i++) {
        const struct location *location = catalog_entry(&walk->locator.catalog, trace->frames[i]);
        if (trace->frames[i] < MARKER_COUNT || !frame_kind_is_java(location->kind))
            continue;
        const struct names *names = catalog_entry(&walk->locator.catalog, location->names);
        if (trace->frames[i + 1] == first_frozen && is_yield(names))
            trace->count = i + 1;
        return;
    }
}

static unsigned step_barrier(struct walk *walk) {
    uintptr_t first;
    if (walk->continuation)
        return MARKER_BROKEN_CONTINUATION;
    walk->continuation = vm_continuation_entry(walk->vm, walk->thread, walk->at.sp - ARCH_SLOT_END);
    if (!walk->continuation || !vm_first_chunk(walk->vm, walk->continuation, &first))
        return MARKER_BROKEN_CONTINUATION;
    unsigned result = enter_chunk(walk, first);
    if (result == STEP_ON && walk->continuation)
        drop_frames_seen_twice(walk);
    return result;
}

// Most of every stack is a run of these, so it has a loop of its own, with its state in registers.
static unsigned step_calls(struct walk *walk) {
    const struct catalog_view catalog = walk->locator.catalog;
    const struct site *site = walk->site;
    struct trace *trace = walk->trace;
    uint32_t *out = trace->frames + trace->count, *out_end = trace->frames + trace_capacity(trace->depth);
    uintptr_t sp = walk->at.sp + site->frame_bytes, limit = walk->chunk.end;
    while (out < out_end && sp < limit) {
        uintptr_t pc = return_address_of(sp);
        uint32_t id = catalog_newest(&catalog, catalog_key(TAG_RETURN_SITE, pc));
        const struct site *caller = catalog_entry(&catalog, id);
        if (!id || caller->kind != SITE_CALL || !site_is_current(walk->vm, caller, pc))
            break;
        *out++ = site->location;
        site = caller;
        sp += site->frame_bytes;
    }
    trace->count = (uint32_t)(out - trace->frames);
    show_java(walk, site->location);
    if (sp >= limit)
        return walk->continuation ? enter_chunk(walk, walk->chunk.parent) : MARKER_BROKEN_COMPILED;
    return return_from(walk, sp, sp) ? STEP_ON : MARKER_BROKEN_COMPILED;
}

static unsigned step_compiled(struct walk *walk) {
    if (walk->site->is_unsplit)
        show(walk, MARKER_UNSPLIT);
    show_java(walk, walk->site->location);
    return return_by_site(walk) ? STEP_ON : MARKER_BROKEN_COMPILED;
}

static unsigned step_deoptimized(struct walk *walk) {
    struct registers frame = {peek(walk->at.sp + walk->site->frame_bytes), walk->at.sp, walk->at.fp};
    return move_to(walk, TAG_RETURN_SITE, &frame) && walk->site->kind != SITE_DEOPTIMIZED
               ? STEP_ON
               : MARKER_BROKEN_COMPILED;
}

// The frames being built say nothing yet, but the compiled frame that they replace had the same methods.
static void show_unpacked_frames(struct walk *walk) {
    show_java(walk, MARKER_DEOPTIMIZING);
    const struct site *replaced =
        site_find(&walk->locator, TAG_RETURN_SITE, vm_pc_being_unpacked(walk->vm, walk->thread));
    if (replaced && replaced->kind == SITE_CALL)
        show_java(walk, replaced->location);
}

static unsigned step_interpreted(struct walk *walk) {
    uintptr_t fp = walk->at.fp, sender_slot = fp + ARCH_SLOT_SENDER_SP;
    if (LIKELY(!walk->unpacking))
        show_java(walk, walk->interpreted);
    else if (--walk->unpacking == 0)
        show_unpacked_frames(walk);
    uintptr_t sender_sp = sender_slot < walk->at.sp || walk->site->is_saving_sender
                              ? arch_context_register(walk->at.context, walk->vm->sender_register)
                              : peek(sender_slot);
    if (walk->continuation) {
        if (fp + (peek(fp + ARCH_SLOT_LOCALS) + 1) * ARCH_WORD >= walk->chunk.end)
            return enter_chunk(walk, walk->chunk.parent);
        sender_sp = fp + sender_sp * ARCH_WORD;
    }
    // On aarch64 a frame may lie over the unused stack of a caller that has no fixed size.
    uintptr_t end = fp + ARCH_SLOT_END;
    return return_from(walk, end, MAX(sender_sp, end)) &&
                   (sender_sp >= end || walk->site->kind >= SITE_INTERPRETED)
               ? STEP_ON
               : MARKER_BROKEN_INTERPRETER;
}

static unsigned step_between_frames(struct walk *walk) {
    if (walk->site->kind == SITE_ENTERING)
        show_java(walk, locate_method(&walk->locator, arch_context_register(walk->at.context, ARCH_METHOD),
                                      FRAME_INTERPRETED));
    return return_by_site(walk) ? STEP_ON : MARKER_BROKEN_INTERPRETER;
}

static unsigned step_java_entry(struct walk *walk) {
    uintptr_t fp = walk->at.fp, wrapper = peek(fp + ARCH_SLOT_CALL_WRAPPER);
    if (fp < walk->at.sp || wrapper <= fp)
        return MARKER_BROKEN_STUB;
    walk->anchor = vm_read_anchor(walk->vm, wrapper + walk->vm->thread.wrapper_anchor);
    if (!walk->anchor.sp)
        return STEP_DONE;
    if (walk->java_only)
        return has_anchor(walk) && move_to_anchor(walk) ? STEP_ON : MARKER_BROKEN_ANCHOR;
    return return_from(walk, fp + ARCH_SLOT_END, fp + ARCH_SLOT_END)
               ? STEP_ON
               : skip_to_anchor(walk, MARKER_BROKEN_ANCHOR);
}

static unsigned step_stub(struct walk *walk) {
    show_native(walk, walk->site->location);
    if (walk->site->kind == SITE_THAW)
        return leave_continuation(walk, vm_continuation_entry(walk->vm, walk->thread, walk->at.sp));
    // Until the frames are popped, the caller is the compiled frame itself.
    walk->unpacking = vm_frames_being_unpacked(walk->vm, walk->has_java ? 0 : walk->thread);
    bool returned = return_by_site(walk);
    if (!returned || walk->site->kind != SITE_INTERPRETED)
        walk->unpacking = 0;
    return returned ? STEP_ON : skip_to_anchor(walk, MARKER_BROKEN_STUB);
}

static bool is_native(const struct site *site) {
    return site && in_range(site->kind, SITE_NATIVE, SITE_OUTERMOST + 1);
}

static void show_compilation(struct walk *walk) {
    uint32_t method = locate_method(&walk->locator, walk->compilation.method, FRAME_COMPILING);
    walk->compilation.frame = 0;
    if (method && !walk->has_java) {
        show_native(walk, method);
        show_native(walk, MARKER_COMPILING);
    }
}

// Where the function of a native site starts, or 0.
static uintptr_t function_of(const struct walk *walk, const struct site *site) {
    if (!is_native(site) || site->location < MARKER_COUNT)
        return 0;
    const struct location *function = catalog_entry(&walk->locator.catalog, site->location);
    return libraries.entries[site->owner].bias + location_file_address(function->entry.key);
}

// The kernel does not tell the fp of a sleeping thread, so it is not known until a frame has saved it.
static void recover_fp(struct walk *walk) {
    uintptr_t function = function_of(walk, walk->site);
    if (function)
        walk->at.fp = prologue_frame_pointer(function, walk->at.pc, walk->at.sp);
}

// Nor does it tell the link register, and from glibc 2.41 on threads sleep in a function that leaves it
// there.
static uintptr_t recover_return_address(const struct walk *walk, uintptr_t caller_sp) {
    uintptr_t leaf = function_of(walk, walk->site);
    struct leaf_call call = leaf ? prologue_leaf_call(leaf, caller_sp) : (struct leaf_call){};
    return call.caller && function_of(walk, site_find(&walk->locator, TAG_RETURN_SITE,
                                                      call.return_address)) == call.caller
               ? call.return_address
               : 0;
}

static unsigned step_native(struct walk *walk) {
    const struct site *site = walk->site;
    if (UNLIKELY(!walk->at.fp) && site->has_rule && site->rule.sp.base == ARCH_FP)
        recover_fp(walk);
    struct registers caller = site->has_rule ? apply(&walk->at, &site->rule) : (struct registers){};
    if (!ARCH_CALL_PUSHES && UNLIKELY(!caller.pc) && caller.sp && walk->at.context)
        caller.pc = recover_return_address(walk, caller.sp);
    if (walk->compilation.frame && caller.sp > walk->compilation.frame)
        show_compilation(walk);
    show_native(walk, site->location);
    if (site->kind == SITE_SIGNAL_RETURN) {
        move_to_interrupted(walk, arch_trampoline_context(walk->at.sp));
        return STEP_ON;
    }
    if (site->kind == SITE_OUTERMOST)
        return skip_to_anchor(walk, (enum marker)STEP_DONE);

    bool anchored = has_anchor(walk);
    if (!move_to_caller(walk, &caller)) {
        // The code that set the anchor is not bound to keep an interpreter frame in fp.
        if (anchored && caller.sp > walk->at.sp && !libraries_find(caller.pc) &&
            site_find(&walk->locator, TAG_RETURN_SITE, caller.pc))
            return move_to_anchor(walk) ? STEP_ON : MARKER_BROKEN_ANCHOR;
        return skip_to_anchor(walk, MARKER_BROKEN_NATIVE);
    }
    // If this is the frame that set the anchor, the anchor knows its true extent.
    if (anchored && !is_native(walk->site) && walk->anchor.sp - caller.sp <= ANCHOR_SLACK)
        move_to_anchor(walk);
    return STEP_ON;
}

// The pc is in code that another JIT has made, or in an interpreter frame that makes no sense.
static unsigned step_unknown(struct walk *walk) {
    struct code_range interpreter = vm_interpreter(walk->vm);
    if (in_range(walk->at.pc, interpreter.begin, interpreter.end))
        return skip_to_anchor(walk, MARKER_BROKEN_INTERPRETER);
    return skip_to_anchor(walk, MARKER_BROKEN_UNKNOWN_CODE);
}

static unsigned step(struct walk *walk) {
    if (!walk->site)
        return step_unknown(walk);
    switch ((enum site_kind)walk->site->kind) {
    case SITE_CALL:
        return step_calls(walk);
    case SITE_COMPILED:
        return step_compiled(walk);
    case SITE_DEOPTIMIZED:
        return step_deoptimized(walk);
    case SITE_STUB:
    case SITE_THAW:
        return step_stub(walk);
    case SITE_NATIVE:
    case SITE_SIGNAL_RETURN:
    case SITE_OUTERMOST:
        return step_native(walk);
    case SITE_INTERPRETED:
        return step_interpreted(walk);
    case SITE_ENTERING:
    case SITE_LEAVING:
        return step_between_frames(walk);
    case SITE_JAVA_ENTRY:
        return step_java_entry(walk);
    case SITE_BARRIER:
        return step_barrier(walk);
    }
    return MARKER_BROKEN_UNKNOWN_CODE;
}

// A thread that entered Java by a foreign-function upcall has no entry frame to stop at.
static void trim_to_first_java_frame(const struct walk *walk) {
    struct trace *trace = walk->trace;
    for (uint32_t id; (id = trace->frames[trace->count - 1]) >= MARKER_COUNT && trace->count > 1;
         trace->count--) {
        if (frame_kind_is_java(((const struct location *)catalog_entry(&walk->locator.catalog, id))->kind))
            return;
    }
}

static inline struct walk begin(const struct unwinder *unwinder, uintptr_t java_thread, struct site *room,
                                struct trace *trace) {
    trace->count = 0;
    return (struct walk){
        .interrupted_site = room,
        .locator = unwinder_locator(unwinder),
        .vm = unwinder->vm,
        .trace = trace,
        .thread = java_thread,
        .java_only = unwinder->java_only,
        .chunk.end = UINTPTR_MAX,
    };
}

static void finish(struct walk *walk, unsigned result) {
    for (unsigned steps = 0; result == STEP_ON; steps++)
        result = steps < MAX_STEPS ? step(walk) : MARKER_BROKEN_UNKNOWN_CODE;
    if (result != STEP_DONE)
        show(walk, result);
    else if (walk->trace->count == 0)
        show(walk, MARKER_NATIVE);
    else if (walk->has_java)
        trim_to_first_java_frame(walk);
}

void unwind(const struct unwinder *unwinder, uintptr_t context, uintptr_t java_thread, struct trace *trace) {
    const struct hotspot *vm = unwinder->vm;
    struct site interrupted_site;
    struct walk walk = begin(unwinder, java_thread, &interrupted_site, trace);
    if (context)
        move_to_interrupted(&walk, context);
    if (java_thread)
        walk.anchor = vm_read_anchor(vm, java_thread + vm->thread.anchor);
    if (java_thread && !walk.anchor.sp && is_native(walk.site))
        walk.compilation = vm_current_compilation(vm, java_thread);
    finish(&walk, context                 ? STEP_ON
                  : !walk.anchor.sp       ? STEP_DONE
                  : move_to_anchor(&walk) ? STEP_ON
                                          : MARKER_BROKEN_ANCHOR);
}

void unwind_frozen(const struct unwinder *unwinder, uintptr_t chunk, struct trace *trace) {
    struct site interrupted_site;
    struct walk walk = begin(unwinder, 0, &interrupted_site, trace);
    walk.continuation = NOT_MOUNTED;
    finish(&walk, enter_chunk(&walk, chunk));
}
