#include "import/pprof_tables.h"

#include "base/hash.h"
#include "format/pprof.h"

struct error *pprof_fault(const struct pprof_tables *tables, struct cursor place, const char *cause) {
    return error_create("%s, at byte %zu%s: %s", tables->input->path,
                        (size_t)(place.position - tables->whole.position),
                        gzdirect(tables->input->file) ? "" : " of its unpacked data", cause);
}

static struct error *malformed(const struct pprof_tables *tables, struct cursor place) {
    return pprof_fault(tables, place, "it is damaged, cut short, or no pprof profile");
}

struct error *pprof_record(const struct pprof_tables *tables, struct cursor message, struct record *record) {
    *record = (struct record){};
    struct cursor rest = message;
    for (struct protobuf_field field; protobuf_next(&rest, &field);) {
        if (field.is_varint && field.number < RECORD_FIELDS)
            record->numbers[field.number] = field.value;
    }
    return rest.failed ? malformed(tables, message) : nullptr;
}

struct error *pprof_string(const struct pprof_tables *tables, struct cursor place, uint64_t id,
                           struct name *text) {
    *text = id < tables->strings.count ? tables->strings.items[id] : name_of("");
    return id < tables->strings.count
               ? nullptr
               : pprof_fault(tables, place, "this refers to a string that the file lacks");
}

struct table_entry *pprof_find(const struct table *table, uint64_t id) {
    struct index_probe probe = index_probe(&table->index, hash_add(0, id));
    for (uint32_t number; (number = index_next(&probe));) {
        if (table->entries.items[number - 1].id == id)
            return &table->entries.items[number - 1];
    }
    return nullptr;
}

// The id is the first field of all three.
static struct error *add_entry(struct pprof_tables *tables, struct table *table, struct cursor message) {
    struct record record;
    TRY(pprof_record(tables, message, &record));
    uint64_t id = record.numbers[LOCATION_ID];
    if (!id || pprof_find(table, id))
        return pprof_fault(tables, message, "this has no id, or one that is taken");
    return vec_push(&table->entries, (struct table_entry){id, message}) &&
                   index_insert(&table->index, hash_add(0, id), (uint32_t)table->entries.count)
               ? nullptr
               : &error_no_memory;
}

static struct error *add_field(struct pprof_tables *tables, const struct protobuf_field *field) {
    bool is_kept = true;
    if (field->is_varint && field->number <= PPROF_STRING)
        return malformed(tables, field->bytes);
    if (field->is_varint && field->number < RECORD_FIELDS)
        tables->head.numbers[field->number] = field->value;
    if (in_range(field->number, PPROF_MAPPING, PPROF_FUNCTION + 1)) {
        struct table *all[] = {&tables->mappings, &tables->locations, &tables->functions};
        return add_entry(tables, all[field->number - PPROF_MAPPING], field->bytes);
    }
    if (field->number == PPROF_STRING)
        is_kept = vec_push(&tables->strings,
                           (struct name){(const char *)field->bytes.position, cursor_left(&field->bytes)});
    if (field->number == PPROF_SAMPLE_TYPE)
        is_kept = vec_push(&tables->types, field->bytes);
    if (field->number == PPROF_COMMENT)
        is_kept = vec_push(&tables->comments, field->bytes);
    return is_kept ? nullptr : &error_no_memory;
}

static size_t tables_bytes(const struct pprof_tables *tables) {
    return vec_bytes(&tables->strings) + vec_bytes(&tables->types) + vec_bytes(&tables->comments) +
           2 * (vec_bytes(&tables->mappings.entries) + vec_bytes(&tables->locations.entries) +
                vec_bytes(&tables->functions.entries));
}

// Each field is checked as soon as it has been read, so that a large file of something else is refused at
// once.
static struct error *read_all(struct pprof_tables *tables, size_t memory_limit) {
    struct input *input = tables->input;
    for (size_t checked = 0;;) {
        tables->whole = cursor_over((uintptr_t)input->buffer.bytes.items, input->buffer.bytes.count);
        if (input->is_at_end)
            return nullptr;
        struct cursor rest = cursor_slice(tables->whole, checked, cursor_left(&tables->whole) - checked),
                      before = rest;
        for (struct protobuf_field field; protobuf_next(&rest, &field);)
            before = rest;
        if (rest.failed && cursor_left(&rest))
            return malformed(tables, before);
        checked = before.position - tables->whole.position;
        if (input->buffer.bytes.count > memory_limit)
            return input_too_large(input->path, memory_limit);
        TRY(input_advance(input, 0));
    }
}

struct error *pprof_tables_init(struct pprof_tables *tables, struct input *input, size_t memory_limit) {
    *tables = (struct pprof_tables){input};
    TRY(read_all(tables, memory_limit));
    struct cursor rest = tables->whole, before = rest;
    for (struct protobuf_field field; protobuf_next(&rest, &field); before = rest) {
        TRY(add_field(tables, &field));
        if (tables_bytes(tables) > memory_limit)
            return input_too_large(input->path, memory_limit);
    }
    return rest.failed || !tables->types.count || !tables->strings.count ? malformed(tables, before)
                                                                         : nullptr;
}

static void table_deinit(struct table *table) {
    vec_deinit(&table->entries);
    index_deinit(&table->index);
}

void pprof_tables_deinit(struct pprof_tables *tables) {
    vec_deinit(&tables->strings);
    vec_deinit(&tables->types);
    vec_deinit(&tables->comments);
    table_deinit(&tables->mappings);
    table_deinit(&tables->locations);
    table_deinit(&tables->functions);
}
