// A pprof file.
#include "profiles.h"

FUZZ {
    return read_and_write(pprof_read, data, size);
}
