// `hwagent stat`: counts events in a process or in a command, with no agent.
#pragma once

#include "cli/arguments.h"

// Returns the exit status.
int stat_run(const struct arguments *arguments);
