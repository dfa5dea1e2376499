#include "watch/census.h"

#include "hotspot/class.h"
#include "hotspot/heap.h"
#include "os/clock.h"

enum {
    THREADS_WANTED = 1024,
    CONTAINERS_WANTED = 256,
    LOCAL_REFERENCES = 32,
    DEEPEST_NESTING = 32, // of scopes, and of tables that are being resized
    // The hashes of a ConcurrentHashMap's nodes that stand for others.
    MOVED = -1,
    TREE = -2,
};

#define MAP "java/util/concurrent/ConcurrentHashMap"
#define SET "Ljava/util/Set;"
#define CONTAINER "jdk/internal/vm/ThreadContainer"
#define SCOPE "jdk/internal/vm/StackableScope"
#define FLOCK_SCOPE "jdk/internal/misc/ThreadFlock$ThreadContainerImpl"

static const struct {
    const char *name, *type;
} fields[CENSUS_FIELD_COUNT] = {
    [CENSUS_SET_MAP] = {"map", "L" MAP ";"},
    [CENSUS_MAP_TABLE] = {"table", "[L" MAP "$Node;"},
    [CENSUS_NODE_HASH] = {"hash", "I"},
    [CENSUS_NODE_KEY] = {"key", "Ljava/lang/Object;"},
    [CENSUS_NODE_NEXT] = {"next", "L" MAP "$Node;"},
    [CENSUS_TREE_FIRST] = {"first", "L" MAP "$TreeNode;"},
    [CENSUS_MOVED_TABLE] = {"nextTable", "[L" MAP "$Node;"},
    [CENSUS_REFERENT] = {"referent", "Ljava/lang/Object;"},
    [CENSUS_EXECUTOR_THREADS] = {"threads", SET},
    [CENSUS_POOL_THREADS] = {"virtualThreads", SET},
    [CENSUS_SCOPE_FLOCK] = {"flock", "Ljdk/internal/misc/ThreadFlock;"},
    [CENSUS_SCOPE_PREVIOUS] = {"previous", "L" SCOPE ";"},
    [CENSUS_FLOCK_THREADS] = {"threads", SET},
    [CENSUS_THREAD_SCOPES] = {"headStackableScopes", "L" SCOPE ";"},
    [CENSUS_THREAD_NAME] = {"name", "Ljava/lang/String;"},
    [CENSUS_THREAD_ID] = {"tid", "J"},
    [CENSUS_THREAD_BLOCKER] = {"parkBlocker", "Ljava/lang/Object;"},
    [CENSUS_THREAD_STATE] = {"state", "I"},
    [CENSUS_THREAD_CONTINUATION] = {"cont", "Ljdk/internal/vm/Continuation;"},
    [CENSUS_CONTINUATION_TAIL] = {"tail", "Ljdk/internal/vm/StackChunk;"},
    [CENSUS_CHUNK_PARENT] = {"parent", "Ljdk/internal/vm/StackChunk;"},
    [CENSUS_LOCK_OWNER] = {"exclusiveOwnerThread", "Ljava/lang/Thread;"},
};

static void forget(const struct census *census, jobject local) {
    if (local)
        (*census->jni)->DeleteLocalRef(census->jni, local);
}

// Asking an object that has the field initialises no class.
static jfieldID field_id(struct census *census, jobject holder, enum census_field field) {
    JNIEnv *jni = census->jni;
    if (holder && !census->fields[field] && !census->is_missing[field]) {
        jclass class = (*jni)->GetObjectClass(jni, holder);
        census->fields[field] = (*jni)->GetFieldID(jni, class, fields[field].name, fields[field].type);
        census->is_missing[field] = java_failed(jni);
        forget(census, class);
    }
    return holder ? census->fields[field] : nullptr;
}

jobject census_object(struct census *census, jobject holder, enum census_field field) {
    jfieldID id = field_id(census, holder, field);
    return id ? (*census->jni)->GetObjectField(census->jni, holder, id) : nullptr;
}

jint census_int(struct census *census, jobject holder, enum census_field field) {
    jfieldID id = field_id(census, holder, field);
    return id ? (*census->jni)->GetIntField(census->jni, holder, id) : 0;
}

jlong census_long(struct census *census, jobject holder, enum census_field field) {
    jfieldID id = field_id(census, holder, field);
    return id ? (*census->jni)->GetLongField(census->jni, holder, id) : 0;
}

// Forgets the holder.
static jobject follow(struct census *census, jobject holder, enum census_field field) {
    jobject next = census_object(census, holder, field);
    forget(census, holder);
    return next;
}

struct selection {
    void (*take)(struct census *census, jobject member, struct selection selection);
    struct draw *draw;
    uint64_t wanted, weight;
    unsigned depth;
};

// While a table is resized, a bucket that has been moved is two in the next.
static void take_bucket(struct census *census, jobjectArray table, jint place, struct selection selection) {
    JNIEnv *jni = census->jni;
    if (++selection.depth > DEEPEST_NESTING || (*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK) {
        java_failed(jni);
        return;
    }
    jobject node = (*jni)->GetObjectArrayElement(jni, table, place);
    jint hash = java_failed(jni) ? 0 : census_int(census, node, CENSUS_NODE_HASH);
    jobjectArray next_table = hash == MOVED ? census_object(census, node, CENSUS_MOVED_TABLE) : nullptr;
    if (next_table) {
        take_bucket(census, next_table, place, selection);
        take_bucket(census, next_table, place + (*jni)->GetArrayLength(jni, table), selection);
    }
    for (node = hash == TREE ? follow(census, node, CENSUS_TREE_FIRST) : node; node && !census->is_over;
         node = follow(census, node, CENSUS_NODE_NEXT)) {
        jobject member = census_object(census, node, CENSUS_NODE_KEY);
        if (!member)
            continue;
        selection.draw->estimate += selection.weight;
        selection.draw->stride <<= ++selection.draw->taken % (2 * selection.wanted) == 0;
        selection.take(census, member, selection);
        forget(census, member);
    }
    (*jni)->PopLocalFrame(jni, nullptr);
}

// A bucket is taken by chance, and then weighs the more. A table never shrinks, so the empty ones are passed
// over without JNI.
static void take_set(struct census *census, jobject set, struct selection selection) {
    const struct hotspot *vm = census->java->vm;
    jobjectArray table = follow(census, census_object(census, set, CENSUS_SET_MAP), CENSUS_MAP_TABLE);
    jint length = table ? (*census->jni)->GetArrayLength(census->jni, table) : 0;
    size_t width = vm->heap.compressed_oops ? sizeof(uint32_t) : ARCH_WORD,
           start = align_up((size_t)vm->field.array_data, width);
    for (uint64_t place = 0, odds; place < (uint64_t)length && !census->is_over; place += odds) {
        odds = MAX(selection.draw->stride / selection.weight, 1);
        uint64_t chosen = place + (odds > 1 ? random_next(&census->random) % odds : 0);
        if (chosen >= (uint64_t)length || !vm_object_at(vm, java_address(table) + start + chosen * width))
            continue;
        struct selection narrower = selection;
        narrower.weight *= odds;
        take_bucket(census, table, (jint)chosen, narrower);
    }
    forget(census, table);
}

static void take_thread(struct census *census, jobject thread, struct selection selection);

static void take_threads(struct census *census, jobject set, struct selection outer) {
    take_set(census, set,
             (struct selection){take_thread, &census->of_threads, THREADS_WANTED, outer.weight, outer.depth});
}

static void take_container(struct census *census, jobject container, struct selection selection) {
    const struct hotspot *vm = census->java->vm;
    uintptr_t class = java_class_of(census->java, census->jni, container);
    jobject set = nullptr;
    if (class && vm_class_is(vm, class, "java/util/concurrent/ThreadPerTaskExecutor"))
        set = census_object(census, container, CENSUS_EXECUTOR_THREADS);
    else if (class && vm_class_is(vm, class, "jdk/internal/vm/SharedThreadContainer"))
        set = census_object(census, container, CENSUS_POOL_THREADS);
    else if (class && vm_class_is(vm, class, FLOCK_SCOPE))
        set = follow(census, census_object(census, container, CENSUS_SCOPE_FLOCK), CENSUS_FLOCK_THREADS);
    take_threads(census, set, selection);
    forget(census, set);
}

static void take_registered(struct census *census, jobject reference, struct selection selection) {
    jobject container = census_object(census, reference, CENSUS_REFERENT);
    take_container(census, container, selection);
    forget(census, container);
}

// A structured scope is known only to the thread that has opened it.
static void take_scopes(struct census *census, jobject thread, struct selection selection) {
    for (jobject scope = census_object(census, thread, CENSUS_THREAD_SCOPES); scope;
         scope = follow(census, scope, CENSUS_SCOPE_PREVIOUS))
        take_container(census, scope, selection);
}

static void take_thread(struct census *census, jobject thread, struct selection selection) {
    if (java_class_of(census->java, census->jni, thread) != census->virtual_class)
        return;
    census->is_over |= !census->visit(census->context, thread, selection.weight);
    take_scopes(census, thread, selection);
}

static void take_scopes_of_platform_threads(struct census *census) {
    jint count = 0;
    jthread *threads = nullptr;
    static const char *const line[] = {FLOCK_SCOPE, nullptr};
    if (!census->jvmti || !vm_find_class(census->java->vm, census->container_class, line) ||
        (*census->jvmti)->GetAllThreads(census->jvmti, &count, &threads))
        return;
    for (jint i = 0; i < count; i++) {
        take_scopes(census, threads[i], (struct selection){.weight = 1});
        forget(census, threads[i]);
    }
    (*census->jvmti)->Deallocate(census->jvmti, (unsigned char *)threads);
}

static void begin_draw(struct draw *draw, uint64_t wanted) {
    *draw = (struct draw){draw->estimate / wanted + 1};
}

void census_take(struct census *census) {
    begin_draw(&census->of_containers, CONTAINERS_WANTED);
    begin_draw(&census->of_threads, THREADS_WANTED);
    take_threads(census, census->root_threads, (struct selection){.weight = 1});
    take_set(census, census->containers,
             (struct selection){take_registered, &census->of_containers, CONTAINERS_WANTED, 1});
    take_scopes_of_platform_threads(census);
}

bool census_has_subjects(const struct hotspot *vm, uintptr_t *class) {
    static const char *const line[] = {"java/lang/Thread", "java/lang/BaseVirtualThread",
                                       "java/lang/VirtualThread", nullptr};
    if (!*class)
        *class = vm_find_class(vm, 0, line);
    return vm_class_is_initialised(vm, *class);
}

// A global reference, or null.
static jobject static_object(const struct census *census, jclass class, const char *name, const char *type) {
    JNIEnv *jni = census->jni;
    jfieldID id = class ? (*jni)->GetStaticFieldID(jni, class, name, type) : nullptr;
    return java_failed(jni) || !id ? nullptr
                                   : (*jni)->NewGlobalRef(jni, (*jni)->GetStaticObjectField(jni, class, id));
}

// With jdk.trackAllThreads=false the root container has no set.
void census_init(struct census *census) {
    static const char *const line[] = {SCOPE, CONTAINER, nullptr};
    JNIEnv *jni = census->jni;
    JavaVM *machine = census->java->machine;
    jclass containers = java_boot_class(census->java, jni, CONTAINER "s");
    census->containers = static_object(census, containers, "CONTAINER_REGISTRY", SET);
    jobject root = static_object(census, containers, "ROOT_CONTAINER", "L" CONTAINER "s$RootContainer;");
    if (root) {
        census->root_threads = static_object(census, (*jni)->GetObjectClass(jni, root), "VTHREADS", SET);
        (*jni)->DeleteGlobalRef(jni, root);
    }
    census_has_subjects(census->java->vm, &census->virtual_class);
    census->container_class = vm_find_class(census->java->vm, 0, line);
    census->random = clock_now(CLOCK_MONOTONIC);
    if ((*machine)->GetEnv(machine, (void **)&census->jvmti, JVMTI_VERSION_1_0) != JNI_OK)
        census->jvmti = nullptr;
}

void census_deinit(struct census *census) {
    (*census->jni)->DeleteGlobalRef(census->jni, census->containers);
    (*census->jni)->DeleteGlobalRef(census->jni, census->root_threads);
    if (census->jvmti)
        (*census->jvmti)->DisposeEnvironment(census->jvmti);
}
