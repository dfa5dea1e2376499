// Collapsed stacks.
#include "profiles.h"

FUZZ {
    return read_and_write(collapsed_read, data, size);
}
