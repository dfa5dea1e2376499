#include "attach/attach.h"

#include <string.h>

#include "attach/delivery.h"
#include "attach/listener.h"
#include "base/version.h"
#include "os/clock.h"
#include "profile/transfer.h"

struct error *attach_greet(struct channel *channel, const struct command *command) {
    CLEANUP(message_deinit) struct message hello;
    if (!channel_receive(channel, 10 * NS_PER_S, &hello) || hello.head.kind != MESSAGE_HELLO)
        return error_create("the agent does not answer");
    char version[32];
    METRIC_SET(version, text_string(&hello.body));
    if (hello.head.detail != CHANNEL_PROTOCOL || hello.head.number != TRANSFER_FACTS)
        return error_create("the JVM has version %s of the agent, which this version " HWAGENT_VERSION
                            " cannot talk to, and an agent stays "
                            "for good: use the hwagent that came with it, or restart the JVM",
                            version);
    if (strcmp(version, HWAGENT_VERSION) != 0)
        log_info(
            "the JVM keeps version %s of the agent, which it has already; this is version " HWAGENT_VERSION,
            version);
    struct iovec options = {command->options.bytes.items, command->options.bytes.count};
    return channel_send(channel, (struct message_head){MESSAGE_COMMAND, command->terms}, &options, 1,
                        &command->fds)
               ? nullptr
               : error_create("the agent has stopped listening");
}

struct attempt {
    struct target_process *target;
    const struct command *command;
    bool has_loaded;
    struct text refusal;
};

static void attempt_deinit(struct attempt *attempt) {
    text_deinit(&attempt->refusal);
}

static struct error *ask_to_load(struct attempt *attempt, const char *library) {
    CLEANUP(channel_deinit) struct channel channel;
    channel_init(&channel, -1);
    TRY(listener_connect(attempt->target, &channel.fd));
    TRY(listener_load(channel.fd, library, CHANNEL_OPTION, &attempt->has_loaded, &attempt->refusal));
    if (!attempt->has_loaded)
        return nullptr;
    TRY(attach_greet(&channel, attempt->command));
    socket_close_fds(&(struct socket_fds){attempt->command->fds.count,
                                          {attempt->command->fds.items[0], attempt->command->fds.items[1]}});
    listener_finish(channel.fd);
    return nullptr;
}

// With -Xrs a JVM listens before it has started, and JDK 25 refuses agents until then.
static struct error *try_library(struct attempt *attempt, const char *library) {
    for (uint64_t deadline = clock_now(CLOCK_MONOTONIC) + TIME_TO_START;; clock_sleep(10 * NS_PER_MS)) {
        TRY(ask_to_load(attempt, library));
        if (!strstr(text_string(&attempt->refusal), "live phase") || clock_now(CLOCK_MONOTONIC) > deadline)
            return nullptr;
    }
}

static struct error *load(struct attempt *attempt) {
    AUTO_TEXT struct text library = {};
    TRY(delivery_find_library(&library));
    if (delivery_is_needless(attempt->target, text_string(&library)))
        TRY(try_library(attempt, text_string(&library)));
    if (attempt->has_loaded)
        return nullptr;
    CLEANUP(delivery_deinit) struct delivery delivery;
    TRY(delivery_init(&delivery, attempt->target, text_string(&library)));
    return try_library(attempt, text_string(&delivery.path));
}

struct error *attach_command(struct target_process *target, const struct command *command, bool may_load,
                             bool *has_agent) {
    CLEANUP(attempt_deinit) struct attempt attempt = {target, command};
    TRY(try_library(&attempt, HWAGENT_LIBRARY));
    bool is_forbidden = strstr(text_string(&attempt.refusal), "EnableDynamicAgentLoading");
    if (!attempt.has_loaded && may_load && !is_forbidden)
        TRY(load(&attempt));
    *has_agent = attempt.has_loaded;
    if (attempt.has_loaded || (!may_load && !is_forbidden))
        return nullptr;
    if (is_forbidden)
        return error_create("JVM %d runs with -XX:-EnableDynamicAgentLoading: restart it under `hwagent "
                            "run`, or with -agentpath",
                            target->pid);
    const char *reason = text_string(&attempt.refusal);
    return error_create("JVM %d could not load the agent: %s", target->pid,
                        *reason ? reason : "it has closed the connection");
}
