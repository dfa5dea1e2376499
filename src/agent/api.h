// The types of include/hwagent.h are other names for ours.
#pragma once

#include <hwagent.h>

#include "base/error.h"

static inline hwagent_error *api_error(struct error *error) {
    return (hwagent_error *)error;
}
