#include "agent/java_fields.h"

struct finder {
    JNIEnv *jni;
    const struct java *java;
    jobject unsafe;
    jmethodID field_offset;
};

// HotSpot's id of an instance field is its offset, above two flag bits. Asking initialises the class.
static intptr_t offset_by_id(JNIEnv *jni, const char *class_name, const char *name, const char *type) {
    jclass class = (*jni)->FindClass(jni, class_name);
    jfieldID id = class ? (*jni)->GetFieldID(jni, class, name, type) : nullptr;
    return java_failed(jni) ? 0 : (intptr_t)id >> 2;
}

static intptr_t offset_by_unsafe(const struct finder *finder, const char *class_name, const char *name) {
    JNIEnv *jni = finder->jni;
    jclass class = java_boot_class(finder->java, jni, class_name);
    jstring text = class ? (*jni)->NewStringUTF(jni, name) : nullptr;
    jlong offset = text ? (*jni)->CallLongMethod(jni, finder->unsafe, finder->field_offset, class, text) : 0;
    return java_failed(jni) ? 0 : (intptr_t)offset;
}

static struct error *missing(const char *field) {
    return error_create("this JVM's layout is not understood: it has no field %s", field);
}

static struct error *learn_continuations(struct hotspot *vm, const struct java *java, JNIEnv *jni) {
    static const char chunk[] = "jdk/internal/vm/StackChunk";
    struct finder finder = {jni, java};
    jclass unsafe = (*jni)->FindClass(jni, "jdk/internal/misc/Unsafe");
    jfieldID instance =
        unsafe ? (*jni)->GetStaticFieldID(jni, unsafe, "theUnsafe", "Ljdk/internal/misc/Unsafe;") : nullptr;
    finder.field_offset = instance ? (*jni)->GetMethodID(jni, unsafe, "objectFieldOffset",
                                                         "(Ljava/lang/Class;Ljava/lang/String;)J")
                                   : nullptr;
    if (java_failed(jni))
        return missing("Unsafe.theUnsafe");
    finder.unsafe = (*jni)->GetStaticObjectField(jni, unsafe, instance);
    vm->field.chunk_parent = offset_by_unsafe(&finder, chunk, "parent");
    vm->field.chunk_size = offset_by_unsafe(&finder, chunk, "size");
    vm->field.chunk_sp = offset_by_unsafe(&finder, chunk, "sp");
    vm->field.chunk_bottom = offset_by_unsafe(&finder, chunk, "bottom");
    vm->field.chunk_argsize = vm->field.chunk_bottom ? 0 : offset_by_unsafe(&finder, chunk, "argsize");
    if (!vm->field.chunk_parent || !vm->field.chunk_size || !vm->field.chunk_sp ||
        !(vm->field.chunk_bottom || vm->field.chunk_argsize))
        return missing("StackChunk.parent, size, sp or bottom");
    vm->field.continuation_tail = offset_by_unsafe(&finder, "jdk/internal/vm/Continuation", "tail");
    return vm->field.continuation_tail ? nullptr : missing("Continuation.tail");
}

static struct error *learn(struct hotspot *vm, const struct java *java, JNIEnv *jni) {
    bool has_chars = vm->version == 8;
    vm->field.thread_name = offset_by_id(jni, "java/lang/Thread", "name", "Ljava/lang/String;");
    vm->field.thread_id = offset_by_id(jni, "java/lang/Thread", "tid", "J");
    vm->field.park_blocker = offset_by_id(jni, "java/lang/Thread", "parkBlocker", "Ljava/lang/Object;");
    vm->field.string_value = offset_by_id(jni, "java/lang/String", "value", has_chars ? "[C" : "[B");
    vm->field.string_coder = has_chars ? 0 : offset_by_id(jni, "java/lang/String", "coder", "B");
    if (!vm->field.thread_name || !vm->field.string_value)
        return missing(vm->field.thread_name ? "String.value" : "Thread.name");
    // An array's length follows the object's header. Before JDK 23 its elements start on a word.
    vm->field.array_length = vm->heap.compact_headers ? 8 : vm->heap.compressed_classes ? 12 : 16;
    vm->field.array_data =
        (intptr_t)align_up((size_t)vm->field.array_length + sizeof(jint), vm->version < 23 ? ARCH_WORD : 1);
    // The only field of AbstractOwnableSynchronizer, a class that may never be loaded, follows the header
    // too.
    vm->field.lock_owner =
        (intptr_t)align_up((size_t)vm->field.array_length, vm->heap.compressed_oops ? 1 : ARCH_WORD);
    struct error *error = hotspot_has_continuations(vm) ? learn_continuations(vm, java, jni) : nullptr;
    atomic_store(&vm->knows_fields, true);
    return error;
}

struct error *java_fields_learn(struct hotspot *vm, const struct java *java, JNIEnv *jni) {
    enum {
        LOCAL_REFERENCES = 32
    };
    if ((*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK) {
        java_failed(jni);
        return &error_no_memory;
    }
    struct error *error = learn(vm, java, jni);
    (*jni)->PopLocalFrame(jni, nullptr);
    return error;
}
