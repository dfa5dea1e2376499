// The tool's side of the conversation with one agent: it prints what that says, and writes its profiles.
#pragma once

#include "attach/attach.h"
#include "cli/arguments.h"
#include "recording/destination.h"

// An attacher's exit status if the command needs no agent and has found none.
enum {
    EXIT_NOTHING_TO_DO = 3
};

struct session {
    const struct arguments *arguments;
    pid_t pid;
    struct channel channel;
    struct destination files;
    pid_t attacher; // the child that gives the command, until it has been reaped; or 0
    bool is_among_many, shares_files;

    bool has_answer, is_announced, is_over;
    enum outcome outcome;
    bool has_written, has_checkpoint, has_failed_to_write;
    struct message_head progress;
};

// The channel's fd is -1. Refuses files that cannot be written, if the command is one that may write.
[[nodiscard]] struct error *session_init(struct session *session, const struct arguments *arguments,
                                         pid_t pid, bool is_among_many);
void session_deinit(struct session *session);

// The command for this agent, without descriptors. Call text_deinit() on its options whatever happens.
[[nodiscard]] struct error *session_command(struct session *session, struct command *command);

// Takes one message, or notes that the channel is lost.
void session_receive(struct session *session);

// Logs text that the target may have chosen.
void session_log(const struct session *session, enum log_level level, const char *text);

// Waits for the attacher, and returns its exit status.
int session_reap(struct session *session);

// Whether the job was done, once it is over. Says why not, unless that has been said.
bool session_conclude(struct session *session);
