// The engine of allocations, and of those of them that are still alive.
//
// The JVM picks the samples: each byte that a thread allocates has the same chance of bringing one. It does
// so for one agent and at one interval, so these engines share a subscription.
#pragma once

#include "engine/select.h"

[[nodiscard]] struct error *alloc_select(const struct event_request *request,
                                         const struct engine_settings *settings,
                                         struct engine_choice *choice);
