// An agent whose callbacks do nothing: what the JVM alone takes to tell of allocations or of contended
// monitors. Its option is the interval of allocations in bytes; with none it asks for monitors.
#include <jvmti.h>
#include <stdlib.h>

#ifdef JNI_VERSION_10 // the headers of JDK 8 know no sampled allocations

static void JNICALL on_monitor(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object) {
}

static void JNICALL on_allocation(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object, jclass class,
                                  jlong size) {
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    jvmtiEnv *jvmti;
    jvmtiCapabilities capabilities = {.can_generate_monitor_events = !options,
                                      .can_generate_sampled_object_alloc_events = options != nullptr};
    jvmtiEventCallbacks callbacks = {.MonitorContendedEnter = on_monitor,
                                     .MonitorContendedEntered = on_monitor,
                                     .SampledObjectAlloc = on_allocation};
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0) ||
        (*jvmti)->AddCapabilities(jvmti, &capabilities) ||
        (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof(callbacks)))
        return JNI_ERR;
    if (options)
        return (*jvmti)->SetHeapSamplingInterval(jvmti, (jint)strtol(options, nullptr, 10)) ||
               (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC,
                                                  nullptr);
    return (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_MONITOR_CONTENDED_ENTER,
                                              nullptr) ||
           (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_MONITOR_CONTENDED_ENTERED,
                                              nullptr);
}

#endif
