// Linked into a build of the agent with MEMORY_HOOK and --wrap=unwind: also writes some walks to the file
// "snapshots" in the working folder.
#include <fcntl.h>
#include <sys/uio.h>

#include "snapshot.h"

enum {
    MOST_READS = 1 << 18,
    EVERY = 37,
    MOST_SNAPSHOTS = 150
};

typeof(unwind) real_unwind __asm__("__real_unwind"), wrapped_unwind __asm__("__wrap_unwind");

static _Atomic pthread_t recorder;
static struct snapshot_read reads[MOST_READS];
static uint32_t read_count;
static struct unwinder own; // whose catalog is empty at each start, so that a walk reads all that it needs
static int fd;

__attribute__((constructor)) static void prepare(void) {
    fd = open("snapshots", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0 || catalog_init(&own.catalog, SNAPSHOT_CATALOG_SIZE))
        abort();
}

uint64_t memory_hook(uintptr_t address, unsigned size) {
    uint64_t value = arch_load(address, size);
    if (atomic_load(&recorder) == pthread_self() && read_count < MOST_READS)
        reads[read_count++] = (struct snapshot_read){address, size, value};
    return value;
}

static void record(const struct hotspot *vm, uintptr_t context, uintptr_t java_thread) {
    static uint32_t frames[2 * SNAPSHOT_DEPTH + 4];
    struct snapshot snapshot = {*vm, context, java_thread, .library_count = atomic_load(&libraries.count)};
    struct trace trace = {frames, SNAPSHOT_DEPTH};
    own.vm = &snapshot.vm;
    catalog_clear(&own.catalog, own.catalog.halves);
    read_count = 0;
    real_unwind(&own, context, java_thread, &trace);
    snapshot.fingerprint = snapshot_fingerprint(&own, &trace);
    snapshot.read_count = read_count;
    struct iovec parts[] = {
        {&snapshot, sizeof(snapshot)},
        {vm->stub_names, snapshot.vm.stub_name_count * sizeof(struct stub_name)},
        {libraries.entries, snapshot.library_count * sizeof(struct library)},
        {reads, read_count * sizeof(*reads)},
    };
    if (read_count < MOST_READS && writev(fd, parts, ARRAY_SIZE(parts)) < 0)
        abort();
}

void wrapped_unwind(const struct unwinder *unwinder, uintptr_t context, uintptr_t java_thread,
                    struct trace *trace) {
    static atomic_uint walks;
    unsigned number = atomic_fetch_add(&walks, 1);
    pthread_t nobody = 0;
    if (number % EVERY == 0 && number / EVERY < MOST_SNAPSHOTS &&
        atomic_compare_exchange_strong(&recorder, &nobody, pthread_self())) {
        record(unwinder->vm, context, java_thread);
        atomic_store(&recorder, 0);
    }
    real_unwind(unwinder, context, java_thread, trace);
}
