// What can be learned only as the VM comes up.
#include "hotspot/hotspot.h"

#include <limits.h>
#include <string.h>

#include "hotspot/thread.h"
#include "os/process.h"

bool hotspot_learn_threads(struct hotspot *vm, const void *jni_env) {
    enum {
        ENV_AFTER_ANCHOR = 32
    };
    pid_t tid = process_own_tid();
    for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; key++) {
        uintptr_t thread = (uintptr_t)pthread_getspecific(key);
        if (!thread || vm_thread_id(vm, thread) != tid)
            continue;
        vm->thread_key = key;
        vm->jni_env =
            jni_env ? (intptr_t)((uintptr_t)jni_env - thread) : vm->thread.anchor + ENV_AFTER_ANCHOR;
        vm->jni_functions = peek(thread + vm->jni_env);
        atomic_store(&vm->knows_threads, true);
        return true;
    }
    return false;
}

enum {
    MAX_STUB_NAMES = 1 << 16
};

void hotspot_add_stub(struct hotspot *vm, const char *name, uintptr_t begin, size_t size) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    // The code cache has names for these that do not vary from run to run.
    if (text_starts_with(name, "I2C/C2I") || text_starts_with(name, "Interpreter"))
        return;
    if (strcmp(name, "Cont thaw return barrier") == 0 || strcmp(name, "cont return barrier") == 0 ||
        strcmp(name, "cont_returnBarrier") == 0)
        atomic_store(&vm->return_barrier, begin);

    pthread_mutex_lock(&lock);
    unsigned count = atomic_load(&vm->stub_name_count);
    if (!vm->stub_names)
        vm->stub_names = process_reserve(MAX_STUB_NAMES * sizeof(*vm->stub_names));
    char *copy = vm->stub_names && count < MAX_STUB_NAMES ? strdup(name) : nullptr;
    if (copy) {
        vm->stub_names[count] = (struct stub_name){begin, begin + size, copy};
        atomic_store(&vm->stub_name_count, count + 1);
    }
    pthread_mutex_unlock(&lock);
}
