#include "java/subscription.h"

struct error *subscription_open(struct java *java, const struct subscription_terms *terms, jvmtiEnv **out) {
    jvmtiEnv *jvmti;
    *out = nullptr;
    if ((*java->machine)->GetEnv(java->machine, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_OK)
        return error_create("the JVM gives no JVMTI environment for %s", terms->what);
    *out = jvmti;
    jvmtiError code = (*jvmti)->AddCapabilities(jvmti, &terms->capabilities);
    if (code == JVMTI_ERROR_NOT_AVAILABLE)
        return error_create("the JVM tells of %s to one agent at a time, and another has them; stop that one",
                            terms->what);
    if (!code)
        code = (*jvmti)->SetEventCallbacks(jvmti, terms->callbacks, (jint)terms->callbacks_size);
    for (size_t i = 0; i < ARRAY_SIZE(terms->events) && terms->events[i] && !code; i++)
        code = (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, terms->events[i], nullptr);
    return code ? error_create("the JVM refuses to tell of %s: JVMTI error %d", terms->what, code) : nullptr;
}

void subscription_close(struct java *java, jvmtiEnv *jvmti) {
    CLEANUP(java_leave) struct java_visit visit = {};
    if (jvmti && !error_dismiss(java_enter(java, &visit)))
        (*jvmti)->DisposeEnvironment(jvmti);
}
