#include "unwind/locations.h"

#include "hotspot/class.h"

enum {
    LONGEST_STUB_NAME = 128
};

static uint32_t add_names(const struct locator *locator, uint64_t key, uint32_t identity,
                          struct method_names text) {
    size_t owner = cursor_left(&text.owner), name = cursor_left(&text.name),
           signature = cursor_left(&text.signature);
    uint32_t id =
        catalog_allocate(&locator->catalog, offsetof(struct names, text) + owner + name + signature);
    if (!id)
        return MARKER_UNKNOWN;
    struct names *names = catalog_entry(&locator->catalog, id);
    cursor_read(&text.owner, owner, names->text);
    owner = vm_stable_class_name_length(names->text, owner);
    cursor_read(&text.name, name, names->text + owner);
    cursor_read(&text.signature, signature, names->text + owner + name);
    names->owner_length = (uint16_t)owner;
    names->name_length = (uint16_t)name;
    names->signature_length = (uint16_t)signature;
    catalog_publish(&locator->catalog, id, key, identity);
    return id;
}

static uint32_t identify(const struct hotspot *vm, uintptr_t method) {
    return vm_method_is_permanent(vm, method) ? (uint32_t)method : vm_method_identity(vm, method);
}

static uint32_t find_method_names(const struct locator *locator, uintptr_t method) {
    uint64_t key = catalog_key(TAG_NAMES, method);
    uint32_t identity = identify(locator->vm, method), id = catalog_find(&locator->catalog, key, identity);
    struct method_names text;
    if (id || !vm_method_names(locator->vm, method, &text))
        return id;
    return add_names(locator, key, identity, text);
}

static uint32_t add_location(const struct locator *locator, uint64_t key, uint32_t identity,
                             struct location location) {
    uint32_t id = catalog_allocate(&locator->catalog, sizeof(location));
    if (!id)
        return MARKER_UNKNOWN;
    const struct location *outer = catalog_entry(&locator->catalog, location.outer);
    location.depth = location.outer ? MIN(outer->depth + 1, UINT8_MAX) : 1;
    *(struct location *)catalog_entry(&locator->catalog, id) = location;
    catalog_publish(&locator->catalog, id, key, identity);
    return id;
}

// position has the kind, the bci and the outer location.
static uint32_t add_method_location(const struct locator *locator, uint64_t key, uint32_t identity,
                                    uintptr_t method, struct location position) {
    uint32_t names = find_method_names(locator, method);
    if (names < MARKER_COUNT)
        return names;
    position.names = names;
    if (position.kind != FRAME_COMPILING && vm_method_is_native(locator->vm, method))
        position.kind = FRAME_JAVA_NATIVE;
    if (position.bci != NO_BCI)
        position.line = (uint16_t)vm_method_line(locator->vm, method, position.bci);
    return add_location(locator, key, identity, position);
}

uint32_t locate_method(const struct locator *locator, uintptr_t method, enum frame_kind kind) {
    uint64_t key = catalog_key(TAG_BYTECODE, method + kind); // inside the Method, so no bytecode has it
    uint32_t identity = identify(locator->vm, method), id = catalog_find(&locator->catalog, key, identity);
    return id ? id
              : add_method_location(locator, key, identity, method,
                                    (struct location){.kind = kind, .bci = NO_BCI});
}

uint32_t locate_bytecode(const struct locator *locator, uintptr_t method, uintptr_t bcp) {
    uint64_t key = catalog_key(TAG_BYTECODE, bcp);
    uint32_t identity = identify(locator->vm, method), id = catalog_find(&locator->catalog, key, identity);
    if (LIKELY(id))
        return id;
    struct cursor code = vm_method_bytecodes(locator->vm, method);
    if (!in_range(bcp, code.position, code.end))
        return cursor_left(&code) ? 0 : locate_method(locator, method, FRAME_INTERPRETED);
    return add_method_location(
        locator, key, identity, method,
        (struct location){.kind = FRAME_INTERPRETED, .bci = (uint16_t)(bcp - code.position)});
}

static uint64_t scope_key(uint32_t compile_id, uint32_t scope, bool is_caller) {
    return catalog_key(TAG_SCOPE, (uint64_t)compile_id << 25 ^ (uint64_t)scope << 1 ^ is_caller);
}

// Index -1 is a method's entry, which belongs to its first line. For a caller, which JDK 8 sometimes records
// so, it means that the line is not known.
static uint16_t bci_of(struct scope scope, bool is_caller) {
    return scope.bci >= 0 ? (uint16_t)scope.bci : is_caller ? NO_BCI : 0;
}

uint32_t locate_scope(const struct locator *locator, const struct blob *blob, uint32_t wanted) {
    const struct hotspot *vm = locator->vm;
    enum frame_kind kind = vm_is_from_c1(vm, blob) ? FRAME_C1 : FRAME_C2;
    if (wanted == 0)
        return locate_method(locator, peek(blob->address + vm->blob.method), kind);
    uint32_t compile_id = peek32(blob->address + vm->blob.compile_id);
    uint32_t id = catalog_newest(&locator->catalog, scope_key(compile_id, wanted, false));
    // A location needs its outer one first: each round adds the outermost that is still missing.
    for (uint32_t offset = 0; !id || (offset && offset != wanted);) {
        struct scope scope = {.caller = wanted};
        uint32_t outer = 0;
        while (!outer && scope.caller) {
            offset = scope.caller;
            if (!vm_read_scope(vm, blob, offset, &scope))
                return 0;
            outer = scope.caller
                        ? catalog_newest(&locator->catalog, scope_key(compile_id, scope.caller, true))
                        : 0;
        }
        struct location position = {
            .kind = outer ? FRAME_INLINED : kind, .outer = outer, .bci = bci_of(scope, offset != wanted)};
        id = add_method_location(locator, scope_key(compile_id, offset, offset != wanted), 0, scope.method,
                                 position);
        if (id < MARKER_COUNT)
            break;
    }
    return id;
}

static struct cursor string_at(uintptr_t address) {
    return cursor_over(address, peek_string_length(address, LONGEST_STUB_NAME));
}

static uint32_t locate_text(const struct locator *locator, uint64_t key, uint32_t identity,
                            const struct method_names *text, enum frame_kind kind) {
    uint32_t id = catalog_find(&locator->catalog, key, identity);
    if (id)
        return id;
    uint32_t names = add_names(locator, catalog_key(TAG_NAMES, key), identity, *text);
    return names < MARKER_COUNT
               ? names
               : add_location(locator, key, identity,
                              (struct location){.names = names, .kind = kind, .bci = NO_BCI});
}

static uint32_t locate_named(const struct locator *locator, uintptr_t owner, uintptr_t name,
                             uintptr_t signature, enum frame_kind kind) {
    struct method_names text = {string_at(owner), string_at(name), string_at(signature)};
    // On some JDKs a name is freed with its stub.
    uint32_t identity = 0;
    for (struct cursor letters = text.name; cursor_left(&letters);)
        identity = identity * 31 + cursor_byte(&letters);
    return locate_text(locator, catalog_key(TAG_STUB, name), identity, &text, kind);
}

uint32_t locate_class(const struct locator *locator, uintptr_t class) {
    const struct hotspot *vm = locator->vm;
    uintptr_t symbol = class ? peek(class + vm->method.class_name) : 0;
    if (!symbol)
        return MARKER_UNKNOWN;
    struct method_names text = {.name = vm_symbol_text(vm, symbol)};
    uint32_t identity = (uint32_t)cursor_left(&text.name) << 16 | peek16(symbol + vm->method.symbol_hash);
    return locate_text(locator, catalog_key(TAG_LEAF, symbol), identity, &text, FRAME_CLASS);
}

uint32_t locate_kernel_function(const struct locator *locator, struct name name) {
    uint64_t hash = hash_bytes(name.bytes, name.length);
    struct method_names text = {.name = cursor_over((uintptr_t)name.bytes, name.length)};
    return locate_text(locator, catalog_key(TAG_LEAF, hash), (uint32_t)(hash >> 32), &text, FRAME_KERNEL);
}

uint32_t locate_continuation_entry(const struct locator *locator) {
    return locate_named(locator, (uintptr_t)"jdk/internal/vm/Continuation", (uintptr_t)"enterSpecial",
                        (uintptr_t)"(Ljdk/internal/vm/Continuation;ZZ)V", FRAME_JAVA_NATIVE);
}

uint32_t locate_stub(const struct locator *locator, uintptr_t name) {
    return locate_named(locator, (uintptr_t)"", name, (uintptr_t)"", FRAME_JVM);
}

uint32_t locate_function(const struct locator *locator, struct library *library, uintptr_t address) {
    uint64_t key =
        catalog_key(TAG_FUNCTION, (uint64_t)(library - libraries.entries) << FUNCTION_ADDRESS_BITS |
                                      location_file_address(address - library->bias));
    uint32_t id = catalog_newest(&locator->catalog, key);
    if (id)
        return id;
    atomic_store(&library->sampled, true);
    bool is_jvm = library->bias == locator->vm->library_bias;
    return add_location(locator, key, 0,
                        (struct location){.kind = is_jvm ? FRAME_JVM : FRAME_NATIVE, .bci = NO_BCI});
}
