#include "os/loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "arch/arch.h"
#include "base/hash.h"
#include "base/vec.h"
#include "os/signals.h"

struct known_object {
    uint64_t identity;
    void *token;
};

// All of this is guarded by the lock that dl_iterate_phdr() holds around its callbacks. A lock of our own
// could deadlock with an application that calls dlsym() from such a callback.
static struct {
    struct loader_observer observer;
    const struct import_hook *hooks;
    size_t hook_count;
    typeof(&dlsym) dlsym;
    VEC(struct known_object) objects; // in the loader's order
    size_t kept, next; // while comparing: objects before `kept` stay, those from `next` are unseen
    bool busy;
} watch;

static _Atomic uint64_t synced_changes;
static bool forked; // the loader's lock may have been held at the fork

static int close_and_sync(void *handle) {
    int result = dlclose(handle);
    loader_sync();
    return result;
}

static void forget_up_to(size_t end) {
    for (; watch.next < end; watch.next++)
        watch.observer.removed(watch.objects.items[watch.next].token);
}

static void adopt(const struct dl_phdr_info *object, uint64_t identity) {
    if (!vec_reserve(&watch.objects, 1))
        return;
    watch.objects.items[watch.kept++] = (struct known_object){identity, watch.observer.added(object)};
    watch.objects.count = watch.next = watch.kept;
    if (object_contains(object, (uintptr_t)&watch))
        return;
    const struct import_hook own[] = {{"dlsym", dlsym, arch_detour}, {"dlclose", dlclose, close_and_sync}};
    imports_patch(object, own, ARRAY_SIZE(own));
    imports_patch(object, watch.hooks, watch.hook_count);
}

// The loader appends new objects and keeps the order of the rest.
static int compare_object(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size, (void)context;
    uint64_t identity =
        hash_add(hash_bytes(object->dlpi_name, strlen(object->dlpi_name)), (uintptr_t)object->dlpi_phdr);
    size_t found = watch.next;
    while (found < watch.objects.count && watch.objects.items[found].identity != identity)
        found++;
    forget_up_to(found);
    if (found < watch.objects.count)
        watch.objects.items[watch.kept++] = watch.objects.items[watch.next++];
    else
        adopt(object, identity);
    return 0;
}

static int count_changes(struct dl_phdr_info *object, size_t size, void *changes) {
    (void)size;
    *(uint64_t *)changes = object->dlpi_adds + object->dlpi_subs;
    return 1;
}

static int compare_all(struct dl_phdr_info *first, size_t size, void *expected_changes) {
    uint64_t changes;
    count_changes(first, size, &changes);
    if (watch.busy || changes != *(uint64_t *)expected_changes)
        return 1;
    watch.busy = true;
    watch.kept = watch.next = 0;
    dl_iterate_phdr(compare_object, nullptr);
    forget_up_to(watch.objects.count);
    watch.objects.count = watch.kept;
    watch.busy = false;
    atomic_store(&synced_changes, changes);
    return 1;
}

void loader_sync(void) {
    enum {
        ATTEMPTS = 4
    };
    int saved_errno = errno;
    for (int attempt = 0; attempt < ATTEMPTS && !forked; attempt++) {
        uint64_t changes = 0;
        dl_iterate_phdr(count_changes, &changes);
        if (changes == atomic_load(&synced_changes))
            break;
        // An object is listed before it is relocated. dladdr() waits for any dlopen() under way, so if the
        // list is the same afterwards, every object in it is complete.
        Dl_info unused;
        dladdr(&watch, &unused);
        dl_iterate_phdr(compare_all, &changes);
        signals_defend(); // against the constructors, which have run unpatched
    }
    errno = saved_errno;
}

static const struct import_hook *hook_for_lookups(const char *name) {
    for (const struct import_hook *hook = watch.hooks; name && hook < watch.hooks + watch.hook_count;
         hook++) {
        if (hook->answers_lookups && strcmp(hook->name, name) == 0)
            return hook;
    }
    return nullptr;
}

static void *look_up_hook(void *handle, const char *name) {
    const struct import_hook *hook = hook_for_lookups(name);
    void *found = watch.dlsym(handle, name);
    return found == hook->original ? hook->replacement : found;
}

// Whoever asks for the next definition is standing in for the function, and may be what ours calls.
static void *choose_lookup(void *handle, const char *name) {
    loader_sync();
    return handle != RTLD_NEXT && hook_for_lookups(name) ? look_up_hook : watch.dlsym;
}

static void note_fork(void) {
    forked = true;
}

void loader_watch(struct loader_observer observer, const struct import_hook *hooks, size_t count) {
    watch.observer = observer;
    watch.hooks = hooks;
    watch.hook_count = count;
    watch.dlsym = dlsym;
    arch_detour_choose = choose_lookup;
    pthread_atfork(nullptr, nullptr, note_fork);
    loader_sync();
}
