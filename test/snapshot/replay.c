// Walks each snapshot in a file, under the sanitizers and with no JVM: as it is, and then many times with
// some of its memory corrupted. Prints what happened. Usage: replay FILE
#include <stdio.h>

#include "snapshot.h"

enum {
    CORRUPTIONS = 40
};

static struct snapshot_read *reads;
static uint32_t read_count;
static struct index by_address;
static size_t reads_made;

extern const char image_begin[] __asm__("__ehdr_start"), image_end[] __asm__("_end");

static struct snapshot_read *find(uintptr_t address, uint64_t size) {
    struct index_probe probe = index_probe(&by_address, hash_add(size, address));
    for (uint32_t id; (id = index_next(&probe));) {
        if (reads[id - 1].address == address && reads[id - 1].size == size)
            return &reads[id - 1];
    }
    return nullptr;
}

uint64_t memory_hook(uintptr_t address, unsigned size) {
    reads_made++;
    const struct snapshot_read *read = find(address, size);
    if (read)
        return read->value;
    // The walker reads a few strings of its own.
    return size == 1 && in_range(address, (uintptr_t)image_begin, (uintptr_t)image_end) ? arch_load8(address)
           : size == 8 && in_range(address, (uintptr_t)image_begin, (uintptr_t)image_end - 8)
               ? arch_load64(address)
               : 0;
}

static void *take(FILE *file, size_t count, size_t size) {
    void *items = calloc(count + 1, size); // NOLINT(clang-analyzer-optin.taint.TaintedAlloc): our own file
    if (!items || fread(items, size, count, file) != count)
        abort();
    return items;
}

struct tally {
    size_t snapshots, same, corrupted, changed, marked, most_reads;
};

static uint64_t walk(struct unwinder *unwinder, const struct snapshot *snapshot, bool *is_marked) {
    static uint32_t frames[2 * SNAPSHOT_DEPTH + 4];
    struct trace trace = {frames, SNAPSHOT_DEPTH};
    catalog_clear(&unwinder->catalog, unwinder->catalog.halves);
    reads_made = 0;
    unwind(unwinder, snapshot->context, snapshot->java_thread, &trace);
    *is_marked = marker_is_broken(frames[trace.count - 1]);
    return snapshot_fingerprint(unwinder, &trace);
}

// Words are replaced by noise, by nothing, by a neighbour, or by another word that the walk read.
static void corrupt_and_walk(struct unwinder *unwinder, const struct snapshot *snapshot,
                             struct tally *tally) {
    static uint64_t seed = 1;
    struct snapshot_read *victims[4];
    uint64_t saved[ARRAY_SIZE(victims)];
    size_t count = 1 + random_next(&seed) % ARRAY_SIZE(victims);
    for (size_t i = 0; i < count; i++) {
        const struct snapshot_read *chosen = &reads[random_next(&seed) % read_count];
        victims[i] = find(chosen->address, chosen->size);
        saved[i] = victims[i]->value;
        uint64_t values[] = {random_next(&seed), 0, saved[i] + 8, saved[i] - 8,
                             reads[random_next(&seed) % read_count].value};
        victims[i]->value = values[random_next(&seed) % ARRAY_SIZE(values)];
    }
    bool is_marked;
    tally->corrupted++;
    tally->changed += walk(unwinder, snapshot, &is_marked) != snapshot->fingerprint;
    tally->marked += is_marked;
    tally->most_reads = MAX(tally->most_reads, reads_made);
    for (size_t i = count; i-- > 0;)
        victims[i]->value = saved[i];
}

static void replay(FILE *file, struct snapshot *snapshot, struct unwinder *unwinder, struct tally *tally) {
    AUTO_FREE struct stub_name *stubs = snapshot->vm.stub_names =
        take(file, snapshot->vm.stub_name_count, sizeof(*stubs));
    AUTO_FREE struct library *entries = libraries.entries =
        take(file, snapshot->library_count, sizeof(*entries));
    libraries.count = snapshot->library_count;
    reads = take(file, read_count = snapshot->read_count, sizeof(*reads));
    for (uint32_t i = 0; i < read_count; i++) {
        if (!find(reads[i].address, reads[i].size) &&
            !index_insert(&by_address, hash_add(reads[i].size, reads[i].address), i + 1))
            abort();
    }
    bool is_marked;
    tally->snapshots++;
    tally->same += walk(unwinder, snapshot, &is_marked) == snapshot->fingerprint;
    for (int i = 0; i < CORRUPTIONS; i++)
        corrupt_and_walk(unwinder, snapshot, tally);
    index_deinit(&by_address);
    free(reads);
}

int main(int count, char **arguments) {
    struct snapshot snapshot;
    struct unwinder unwinder = {.vm = &snapshot.vm};
    struct tally tally = {};
    if (count != 2 || catalog_init(&unwinder.catalog, SNAPSHOT_CATALOG_SIZE))
        return 2;
    FILE *file = fopen(arguments[1], "rb");
    if (!file)
        return 2;
    while (fread(&snapshot, sizeof(snapshot), 1, file) == 1)
        replay(file, &snapshot, &unwinder, &tally);
    printf("snapshots=%zu same=%zu corrupted=%zu changed=%zu marked=%zu mostReads=%zu\n", tally.snapshots,
           tally.same, tally.corrupted, tally.changed, tally.marked, tally.most_reads);
    return fclose(file);
}
