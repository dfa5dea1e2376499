#include "native/elf.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/text.h"

#define DEBUG_ROOT "/usr/lib/debug"

static bool read_section(struct cursor image, size_t number, Elf64_Shdr *section) {
    Elf64_Ehdr header;
    struct cursor start = image;
    if (!cursor_read(&start, sizeof(header), &header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    if (number == SHN_XINDEX) // asks for the names of the sections
        number = header.e_shstrndx;
    struct cursor table = cursor_slice(image, header.e_shoff, (uint64_t)header.e_shnum * sizeof(*section));
    return cursor_skip(&table, number * sizeof(*section)) && cursor_read(&table, sizeof(*section), section);
}

static struct cursor content(struct cursor image, const Elf64_Shdr *section) {
    return cursor_slice(image, section->sh_offset, section->sh_type == SHT_NOBITS ? 0 : section->sh_size);
}

struct cursor elf_section(struct cursor image, const char *name) {
    Elf64_Shdr names, section;
    size_t size = strlen(name) + 1;
    for (size_t i = 0;
         i < SHN_LORESERVE && read_section(image, SHN_XINDEX, &names) && read_section(image, i, &section);
         i++) {
        if (elf_same_bytes(cursor_slice(content(image, &names), section.sh_name, size),
                           cursor_over((uintptr_t)name, size)))
            return content(image, &section);
    }
    return (struct cursor){};
}

struct cursor elf_build_id(struct cursor image) {
    struct cursor note = elf_section(image, ".note.gnu.build-id");
    Elf64_Nhdr header;
    if (!cursor_read(&note, sizeof(header), &header))
        return note;
    return cursor_slice(note, align_up(header.n_namesz, 4), header.n_descsz);
}

bool elf_symbol_table(struct cursor image, uint32_t type, struct symbol_table *table) {
    Elf64_Shdr section, names;
    for (size_t i = 0; i < SHN_LORESERVE && read_section(image, i, &section); i++) {
        if (section.sh_type == type && read_section(image, section.sh_link, &names)) {
            *table = (struct symbol_table){content(image, &section), content(image, &names)};
            return cursor_left(&table->symbols) && cursor_left(&table->names);
        }
    }
    return false;
}

struct cursor elf_map(const char *path) {
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return (struct cursor){};
    void *memory = mmap(nullptr, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    return memory == MAP_FAILED ? (struct cursor){} : cursor_over((uintptr_t)memory, (size_t)status.st_size);
}

void elf_unmap(struct cursor *image) {
    if (image->position)
        munmap((void *)image->position, cursor_left(image));
    *image = (struct cursor){};
}

bool elf_same_bytes(struct cursor a, struct cursor b) {
    if (cursor_left(&a) != cursor_left(&b))
        return false;
    while (cursor_left(&a)) {
        if (cursor_byte(&a) != cursor_byte(&b))
            return false;
    }
    return true;
}

static uint32_t checksum(struct cursor file) {
    uLong crc = 0;
    Bytef block[4096];
    for (size_t size; (size = MIN(cursor_left(&file), sizeof(block))) && cursor_read(&file, size, block);)
        crc = crc32(crc, block, (uInt)size);
    return (uint32_t)crc;
}

// Maps the file at the path that has been built, if it belongs to the image, and clears the path.
static struct cursor map_matching(struct text *path, struct cursor build_id, uint32_t crc) {
    struct cursor file = path->failed ? (struct cursor){} : elf_map(text_string(path));
    text_clear(path);
    if (file.position &&
        !(cursor_left(&build_id) ? elf_same_bytes(build_id, elf_build_id(file)) : checksum(file) == crc))
        elf_unmap(&file);
    return file;
}

// The places are the ones that GDB's manual lists under "Debugging Information in Separate Files".
struct cursor elf_map_debug_file(struct cursor image, const char *path) {
    AUTO_TEXT struct text candidate = {};
    struct cursor build_id = elf_build_id(image), file = {};
    if (in_range(cursor_left(&build_id), 2, NAME_MAX / 2)) {
        struct cursor digits = build_id;
        text_format(&candidate, DEBUG_ROOT "/.build-id/%02x/", cursor_byte(&digits));
        while (cursor_left(&digits))
            text_format(&candidate, "%02x", cursor_byte(&digits));
        text_add(&candidate, ".debug");
        file = map_matching(&candidate, build_id, 0);
    }

    struct cursor link = elf_section(image, ".gnu_debuglink");
    char name[NAME_MAX + 1] = "";
    size_t length = peek_string_length(link.position, MIN(cursor_left(&link), NAME_MAX));
    peek_bytes(link.position, length, name);
    cursor_skip(&link, align_up(length + 1, 4));
    uint32_t crc = (uint32_t)cursor_unsigned(&link, sizeof(crc));
    const char *slash = strrchr(path, '/');
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};
    for (size_t i = 0; i < ARRAY_SIZE(places) && !file.position && !link.failed; i++) {
        text_format(&candidate, "%s%.*s%s%s", places[i][0], slash ? (int)(slash + 1 - path) : 0, path,
                    places[i][1], name);
        if (strcmp(text_string(&candidate), path) == 0)
            text_clear(&candidate);
        else
            file = map_matching(&candidate, build_id, crc);
    }
    return file;
}
