#include "java/java.h"

#include <dlfcn.h>

#include "hotspot/heap.h"
#include "os/clock.h"
#include "os/process.h"
#include "sampler/threads.h"

void java_go_live(struct java *java, jvmtiEnv *jvmti, JNIEnv *jni) {
    jint count = 0;
    jthreadGroup *groups = nullptr;
    if ((*jvmti)->GetTopThreadGroups(jvmti, &count, &groups) == JVMTI_ERROR_NONE && count > 0)
        java->group = (*jni)->NewGlobalRef(jni, groups[0]);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)groups);
    atomic_store(&java->phase, JAVA_LIVE);
}

struct error *java_enter(struct java *java, struct java_visit *visit) {
    JavaVM *machine = java->machine;
    *visit = (struct java_visit){java};
    if (atomic_load(&java->phase) == JAVA_STARTING && java->loader == process_own_tid())
        return nullptr;
    uint64_t deadline = clock_now(CLOCK_MONOTONIC) + 10 * NS_PER_S;
    while (atomic_load(&java->phase) == JAVA_STARTING && clock_now(CLOCK_MONOTONIC) < deadline)
        clock_sleep(NS_PER_MS);
    enum java_phase phase = atomic_load(&java->phase);
    if (phase == JAVA_STARTING || phase == JAVA_GONE)
        return error_create(phase == JAVA_GONE ? "the JVM is exiting" : "the JVM has not finished starting");
    if ((*machine)->GetEnv(machine, (void **)&visit->jni, JNI_VERSION_1_6) == JNI_OK)
        return nullptr;
    JavaVMAttachArgs who = {JNI_VERSION_1_6, "hwagent", java->group};
    atomic_fetch_add(&java->joining, 1);
    visit->has_attached =
        (*machine)->AttachCurrentThreadAsDaemon(machine, (void **)&visit->jni, &who) == JNI_OK;
    atomic_fetch_sub(&java->joining, 1);
    return visit->has_attached ? nullptr : error_create("the JVM does not accept another thread");
}

void java_leave(struct java_visit *visit) {
    if (visit->has_attached)
        (*visit->java->machine)->DetachCurrentThread(visit->java->machine);
    visit->has_attached = false;
}

jclass java_boot_class(const struct java *java, JNIEnv *jni, const char *name) {
    jclass (*find)(JNIEnv *, const char *) = dlsym(java->libjvm, "JVM_FindClassFromBootLoader");
    jclass class = find ? find(jni, name) : nullptr;
    return java_failed(jni) ? nullptr : class;
}

// A collection may be moving the object. Any JNI call waits for the end of that, so two readings that agree
// across one are right.
uintptr_t java_class_of(const struct java *java, JNIEnv *jni, jobject local) {
    uintptr_t class = vm_class_of(java->vm, java_address(local)), before;
    do {
        before = class;
        (*jni)->IsSameObject(jni, local, nullptr);
        class = vm_class_of(java->vm, java_address(local));
    } while (class != before);
    return class;
}

static void *collect(void *context) {
    struct java *java = context;
    CLEANUP(java_leave) struct java_visit visit;
    jvmtiEnv *jvmti;
    if (error_dismiss(java_enter(java, &visit)) ||
        (*java->machine)->GetEnv(java->machine, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_OK)
        return nullptr;
    uint32_t number = atomic_fetch_add(&java->forced_begun, 1) + 1;
    if ((*jvmti)->ForceGarbageCollection(jvmti) == JVMTI_ERROR_NONE)
        atomic_store(&java->forced_ended, number);
    (*jvmti)->DisposeEnvironment(jvmti);
    return nullptr;
}

// A concurrent collection never ends once the JVM has stopped its collector, so another thread asks for it.
bool java_collect_garbage(struct java *java) {
    enum java_phase phase = atomic_load(&java->phase);
    bool can = phase == JAVA_LIVE || (phase == JAVA_DYING && !hotspot_collects_concurrently(java->vm));
    uint32_t before = atomic_load(&java->forced_ended);
    pthread_t thread;
    if (!can || error_dismiss(threads_start_own(&thread, collect, java)))
        return false;
    while (atomic_load(&java->phase) == phase) {
        if (threads_join_own(thread, 10 * NS_PER_MS))
            return atomic_load(&java->forced_ended) != before;
    }
    pthread_detach(thread);
    return false;
}

uint32_t java_collections(const struct java *java, bool only_ended) {
    return hotspot_collects_concurrently(java->vm)
               ? atomic_load(only_ended ? &java->forced_ended : &java->forced_begun)
               : vm_collections(java->vm);
}
