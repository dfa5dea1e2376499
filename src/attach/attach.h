// Gives a command to the agent in a running JVM, and loads the agent first if need be.
#pragma once

#include "attach/target.h"
#include "channel/channel.h"

struct command {
    struct text options; // a list
    unsigned terms;
    struct socket_fds fds;
};

// Takes the agent's HELLO, and sends the command if the two understand each other.
[[nodiscard]] struct error *attach_greet(struct channel *channel, const struct command *command);

// Returns when the agent has carried the command out. Without `may_load`, *has_agent may come to be false.
// This may leave the process with other groups or in another user namespace, so call it in a child.
[[nodiscard]] struct error *attach_command(struct target_process *target, const struct command *command,
                                           bool may_load, bool *has_agent);
