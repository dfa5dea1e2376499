#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *log_path; // opened for each message, so that the application keeps all its descriptors
static bool log_quiet;

static int open_log(const char *path) {
    return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
}

struct error *log_configure(const char *path, bool quiet) {
    char *copy = nullptr;
    if (path) {
        AUTO_CLOSE int fd = open_log(path);
        if (fd < 0)
            return error_from_code(errno, "cannot write log=%s", path);
        copy = strdup(path);
        if (!copy)
            return &error_no_memory;
    }
    pthread_mutex_lock(&lock);
    free(log_path);
    log_path = copy;
    log_quiet = quiet;
    pthread_mutex_unlock(&lock);
    return nullptr;
}

// A key, since a library with thread-local variables makes other threads allocate when they next use theirs.
static pthread_key_t sink_key;
static atomic_bool has_sink_key;

static void create_sink_key(void) {
    has_sink_key = pthread_key_create(&sink_key, nullptr) == 0;
}

void log_divert(struct log_sink *sink) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (sink)
        pthread_once(&once, create_sink_key);
    if (has_sink_key)
        pthread_setspecific(sink_key, sink);
}

struct log_sink *log_diversion(void) {
    return has_sink_key ? pthread_getspecific(sink_key) : nullptr;
}

void log_line(enum log_level level, const char *text) {
    static const char prefix[] = "hwagent: ";
    struct log_sink *sink = log_diversion();
    if (sink && sink->take(sink, level, text))
        return;
    struct iovec parts[] = {{(void *)prefix, sizeof(prefix) - 1}, {(void *)text, strlen(text)}, {"\n", 1}};
    pthread_mutex_lock(&lock);
    if (level != LOG_INFO || !log_quiet) {
        AUTO_CLOSE int fd = log_path ? open_log(log_path) : -1;
        ssize_t written = writev(fd >= 0 ? fd : STDERR_FILENO, parts, ARRAY_SIZE(parts));
        (void)written; // there is nowhere left to report a failure
    }
    pthread_mutex_unlock(&lock);
}

void log_info(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    if (vasprintf(&text, format, arguments) >= 0) {
        log_line(LOG_INFO, text);
        free(text);
    }
    va_end(arguments);
}

bool log_error(struct error *error) {
    if (!error)
        return false;
    log_line(LOG_ERROR, error->message);
    error_destroy(error);
    return true;
}
