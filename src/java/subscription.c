#include "java/subscription.h"

struct error *subscription_open(struct subscription *subscription, const char *what,
                                jvmtiCapabilities capabilities, const void *callbacks,
                                size_t callbacks_size) {
    JavaVM *machine = subscription->java->machine;
    CLEANUP(java_leave) struct java_visit visit;
    TRY(java_enter(subscription->java, &visit));
    jvmtiEnv *jvmti;
    if ((*machine)->GetEnv(machine, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_OK)
        return error_create("the JVM gives no JVMTI environment for %s", what);
    subscription->jvmti = jvmti;
    jvmtiError code = (*jvmti)->AddCapabilities(jvmti, &capabilities);
    if (code == JVMTI_ERROR_NOT_AVAILABLE)
        return error_create("the JVM tells of %s to one agent at a time, and another has them; stop that one",
                            what);
    code = code ? code : (*jvmti)->SetEventCallbacks(jvmti, callbacks, (jint)callbacks_size);
    return code ? error_create("the JVM refuses to tell of %s: JVMTI error %d", what, code) : NULL;
}

void subscription_close(struct subscription *subscription) {
    CLEANUP(java_leave) struct java_visit visit = {0};
    if (subscription->jvmti && !error_dismiss(java_enter(subscription->java, &visit)))
        (*subscription->jvmti)->DisposeEnvironment(subscription->jvmti);
    subscription->jvmti = NULL;
}

struct error *subscription_switch(struct subscription *subscription, bool is_on) {
    jvmtiEnv *jvmti = subscription->jvmti;
    CLEANUP(java_leave) struct java_visit visit;
    TRY(java_enter(subscription->java, &visit));
    jvmtiError code = JVMTI_ERROR_NONE;
    for (size_t i = 0; i < ARRAY_SIZE(subscription->events) && subscription->events[i] && !code; i++)
        code = (*jvmti)->SetEventNotificationMode(jvmti, is_on ? JVMTI_ENABLE : JVMTI_DISABLE,
                                                  subscription->events[i], NULL);
    return code ? error_create("the JVM refuses to send its events: JVMTI error %d", code) : NULL;
}
