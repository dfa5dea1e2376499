// `hwagent convert` and `hwagent diff`: from files to files.
#pragma once

#include "cli/arguments.h"

[[nodiscard]] struct error *convert_files(const struct arguments *arguments);
