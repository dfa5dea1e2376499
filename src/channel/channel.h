// The conversation between the agent and the command-line tool, over a Unix stream socket.
//
//   agent: HELLO     tool: COMMAND     agent: DONE     and if a recording is tied to the channel, at last END
//
// Between those the agent sends TEXT, PROGRESS and PROFILE, and the tool RECEIPT and STOP. Neither end waits
// for the other without a limit, and a channel that has failed once is lost for good.
#pragma once

#include <stdatomic.h>
#include <sys/uio.h>

#include "base/log.h"
#include "base/text.h"
#include "os/socket.h"

// The agent's whole option string when the tool loads it: alone on attach, or with "=NAME" of an abstract
// socket.
#define CHANNEL_OPTION "cli"

enum {
    CHANNEL_PROTOCOL = 1
};

// HELLO's form must never change, and its first byte is none that the JVM's own answers have.
enum message_kind {
    MESSAGE_HELLO = 1, // detail: CHANNEL_PROTOCOL; number: TRANSFER_FACTS; body: the version
    MESSAGE_COMMAND,   // detail: enum terms; body: a list of options; descriptors: see the terms
    MESSAGE_DONE,      // detail: enum outcome
    MESSAGE_END,       // detail: enum outcome
    MESSAGE_TEXT,      // detail: enum log_level
    MESSAGE_PROGRESS,  // detail: enum recorder_state; number: samples; time: how long they took
    MESSAGE_PROFILE, // detail: enum occasion, plus 256 times enum series; number: the sequence; time: for %t
    MESSAGE_RECEIPT, // detail: enum outcome; number: the CPU time that it took; body: what the tool has said
    MESSAGE_STOP,
};

enum outcome {
    OUTCOME_FAILED,
    OUTCOME_DONE,
    OUTCOME_GOES_ON, // a recording is tied to the channel
    OUTCOME_IGNORED, // this JVM is not to be profiled
};

enum terms {
    TERM_NEW_CHANNEL = 1,     // the first descriptor is the socket on which all the rest is said
    TERM_LENDER = 2,          // the next is that of perf/loan.h
    TERM_NAMES_FILES = 4,     // the tool has files of its own to write
    TERM_SHARES_FILES = 8,    // the agent could write them just as well, and has their paths
    TERM_STAYS = 16,          // the tool stays to write the recording's files
    TERM_WATCHES = 32,        // and someone is waiting for them
    TERM_ENDS_WITH_TOOL = 64, // the recording has no other end
    TERM_SHOWS_PROGRESS = 128,
    TERM_AMONG_MANY = 256, // other JVMs have been given the same files
    TERM_STREAMS = 512,    // one of the files needs a journal
};

struct message_head {
    uint32_t kind, detail;
    uint64_t number, time, size;
};

struct message {
    struct message_head head;
    struct text body;
    struct socket_fds fds;
};

void message_deinit(struct message *message);

struct channel {
    struct log_sink sink; // sends TEXT
    int fd;               // or -1
    bool is_lost, was_asked_to_stop;
};

void channel_init(struct channel *channel, int fd);
void channel_deinit(struct channel *channel);

static inline bool channel_is_open(const struct channel *channel) {
    return channel && channel->fd >= 0 && !channel->is_lost;
}

// Shuts the socket down, which wakes whoever waits for it, and leaves it to be closed.
void channel_lose(struct channel *channel);

// From now on every channel of the process has little patience.
void channel_hurry(void);

// These return false if the channel is lost. `text` and `fds` may be null.
bool channel_send(struct channel *channel, struct message_head head, const struct iovec *parts, size_t count,
                  const struct socket_fds *fds);
bool channel_say(struct channel *channel, struct message_head head, const char *text);
// Waits that many nanoseconds for a message to begin. Call message_deinit() whatever happens.
bool channel_receive(struct channel *channel, uint64_t patience, struct message *message);

bool channel_has_input(const struct channel *channel);
