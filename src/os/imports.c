#include "os/imports.h"

#include <string.h>
#include <sys/mman.h>

#include "arch/arch.h"

const ElfW(Phdr) *object_segment(const struct dl_phdr_info *object, uint32_t type) {
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == type)
            return &object->dlpi_phdr[i];
    }
    return nullptr;
}

static const ElfW(Phdr) *segment_at(const struct dl_phdr_info *object, uintptr_t address) {
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return nullptr;
}

bool object_contains(const struct dl_phdr_info *object, uintptr_t address) {
    return segment_at(object, address) != nullptr;
}

uintptr_t object_dynamic_value(const struct dl_phdr_info *object, int64_t tag) {
    const ElfW(Phdr) *segment = object_segment(object, PT_DYNAMIC);
    if (!segment)
        return 0;
    for (const ElfW(Dyn) *entry = (void *)(object->dlpi_addr + segment->p_vaddr); entry->d_tag != DT_NULL;
         entry++) {
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    }
    return 0;
}

uintptr_t object_dynamic_address(const struct dl_phdr_info *object, int64_t tag) {
    // The loader relocates these entries in place, except where the section is read-only.
    uintptr_t value = object_dynamic_value(object, tag);
    return value == 0 || object_contains(object, value) ? value : object->dlpi_addr + value;
}

static void write_slot(const struct dl_phdr_info *object, void **slot, void *value) {
    const ElfW(Phdr) *segment = segment_at(object, (uintptr_t)slot),
                     *relro = object_segment(object, PT_GNU_RELRO);
    if (!segment || !(segment->p_flags & PF_W))
        return;
    uintptr_t page_size = (uintptr_t)getpagesize(), page = (uintptr_t)slot & -page_size;
    uintptr_t relro_begin = relro ? object->dlpi_addr + relro->p_vaddr : 0;
    // The loader rounds both ends of the read-only range down.
    bool read_only =
        relro && in_range(page, relro_begin & -page_size, (relro_begin + relro->p_memsz) & -page_size);
    if (read_only && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n(slot, value, __ATOMIC_RELEASE);
    if (read_only)
        mprotect((void *)page, page_size, PROT_READ);
}

static void patch_table(const struct dl_phdr_info *object, const ElfW(Rela) *begin, const ElfW(Rela) *end,
                        const struct import_hook *hooks, size_t count) {
    const ElfW(Sym) *symbols = (void *)object_dynamic_address(object, DT_SYMTAB);
    const char *names = (void *)object_dynamic_address(object, DT_STRTAB);
    for (const ElfW(Rela) *relocation = begin; symbols && names && relocation < end; relocation++) {
        uint32_t type = ELF64_R_TYPE(relocation->r_info);
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
        if ((type != ARCH_RELOCATION_JUMP_SLOT && type != ARCH_RELOCATION_GLOBAL) ||
            symbol->st_shndx != SHN_UNDEF)
            continue;
        void **slot = (void **)(object->dlpi_addr + relocation->r_offset);
        for (size_t i = 0; i < count; i++) {
            // Until its first call, a lazily bound slot points back into its own object.
            if (strcmp(names + symbol->st_name, hooks[i].name) == 0 &&
                (*slot == hooks[i].original || object_contains(object, (uintptr_t)*slot)))
                write_slot(object, slot, hooks[i].replacement);
        }
    }
}

void imports_patch(const struct dl_phdr_info *object, const struct import_hook *hooks, size_t count) {
    const ElfW(Rela) *calls = (void *)object_dynamic_address(object, DT_JMPREL);
    const ElfW(Rela) *data = (void *)object_dynamic_address(object, DT_RELA);
    if (calls)
        patch_table(object, calls, calls + object_dynamic_value(object, DT_PLTRELSZ) / sizeof(*calls), hooks,
                    count);
    // The relative relocations come first, name no symbol, and are nearly all of them.
    if (data)
        patch_table(object, data + object_dynamic_value(object, DT_RELACOUNT),
                    data + object_dynamic_value(object, DT_RELASZ) / sizeof(*data), hooks, count);
}

void imports_patch_copies(const struct dl_phdr_info *object, const struct import_hook *hooks, size_t count) {
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
         segment++) {
        // Such a variable starts as zero, and so is not in the file.
        uintptr_t begin = object->dlpi_addr + segment->p_vaddr, end = begin + segment->p_memsz;
        for (void **word = (void **)align_up(begin + segment->p_filesz, sizeof(*word));
             segment->p_type == PT_LOAD && (uintptr_t)(word + 1) <= end; word++) {
            for (const struct import_hook *hook = hooks; hook < hooks + count; hook++) {
                if (*word == hook->original)
                    write_slot(object, word, hook->replacement);
            }
        }
    }
}

struct order {
    uintptr_t bias;
    import_patcher *patch;
    const struct import_hook *hooks;
    size_t count;
};

static int patch_if_meant(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    const struct order *order = context;
    if (object->dlpi_addr == order->bias)
        order->patch(object, order->hooks, order->count);
    return object->dlpi_addr == order->bias;
}

void imports_patch_loaded(uintptr_t bias, import_patcher *patch, const struct import_hook *hooks,
                          size_t count) {
    dl_iterate_phdr(patch_if_meant, &(struct order){bias, patch, hooks, count});
}
