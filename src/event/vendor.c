// The vendors' own names for events, with unit masks: "MEM_LOAD_RETIRED:L3_MISS". libpfm4 knows them.
#include <dlfcn.h>
#include <errno.h>
#include <linux/memfd.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#define ZLIB_CONST
#include <zlib.h>

#include "event/families.h"
#include "event/libpfm/module.h"

static const uint8_t packed_module[] = {
#embed "libpfm-module.so.gz"
};

static bool unpack_module(int file) {
    enum {
        GZIP = 16 + MAX_WBITS
    };
    z_stream stream = {.next_in = packed_module, .avail_in = sizeof(packed_module)};
    int result = inflateInit2(&stream, GZIP);
    while (result == Z_OK) {
        Bytef block[16 << 10];
        stream.next_out = block;
        stream.avail_out = sizeof(block);
        result = inflate(&stream, Z_NO_FLUSH);
        if (write(file, block, sizeof(block) - stream.avail_out) !=
            (ssize_t)(sizeof(block) - stream.avail_out))
            result = Z_ERRNO;
    }
    inflateEnd(&stream);
    return result == Z_STREAM_END;
}

// The file stays open meanwhile, so that no other library can have the same path.
static struct error *open_module(struct lookup *lookup) {
    if (lookup->libpfm.module)
        return nullptr;
    AUTO_CLOSE int file = (int)syscall(SYS_memfd_create, "hwagent-libpfm", MFD_CLOEXEC);
    if (file < 0 || !unpack_module(file))
        return error_from_code(errno, "libpfm4, which knows the vendors' events, cannot be unpacked");
    char path[32];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return error_create("libpfm4, which knows the vendors' events, cannot be loaded: %s", dlerror());
    const struct pfm_module *module = ((pfm_module_opener *)dlsym(library, PFM_MODULE_OPENER))();
    if (!module) {
        dlclose(library);
        return error_create("libpfm4, which knows the vendors' events, does not start on this machine");
    }
    lookup->libpfm = (struct loaded_libpfm){module, library, file};
    file = -1;
    return nullptr;
}

void vendor_close(struct loaded_libpfm *libpfm) {
    if (!libpfm->module)
        return;
    libpfm->module->close();
    dlclose(libpfm->library);
    close(libpfm->file);
}

static void offer(const char *name, const char *description, void *lookup) {
    (void)description;
    lookup_offer(lookup, name);
}

static struct error *parse(struct lookup *lookup, const char *text, struct event *event) {
    struct error *absence = open_module(lookup);
    if (absence) {
        error_destroy(lookup->last_resort);
        lookup->last_resort = absence;
        return nullptr;
    }
    struct pfm_encoding encodings[MAX_CORE_TYPES];
    const char *complaint;
    size_t count = lookup->libpfm.module->encode(text, encodings, MAX_CORE_TYPES, &complaint);
    if (count == 0 && lookup->nearest.typed) {
        if (complaint)
            lookup->nearest.best = nullptr;
        lookup->libpfm.module->each(offer, lookup);
    }
    if (complaint)
        return error_create("event '%s': %s; the nearest is '%s'", event->name, complaint,
                            lookup->nearest_name);
    for (const struct pfm_encoding *encoding = encodings; encoding < encodings + count; encoding++) {
        event_set_numbers(
            lookup,
            (struct event_code){encoding->type, 0, encoding->config, encoding->config1, encoding->config2},
            event);
        event->precision = MAX(event->precision, encoding->precision);
        if (!event->chooses_modes && encoding->in_user != encoding->in_kernel) {
            event->chooses_modes = true;
            event->in_user = encoding->in_user;
            event->in_kernel = encoding->in_kernel;
        }
    }
    return nullptr;
}

struct listing {
    struct lookup *lookup;
    const struct event_visitor *visitor;
};

static void list(const char *name, const char *description, void *context) {
    const struct listing *listing = context;
    lookup_visit(listing->lookup, &vendor_family, name, description, listing->visitor);
}

static void each(struct lookup *lookup, const struct event_visitor *visitor) {
    struct error *absence = open_module(lookup);
    visitor->begin(visitor->context, "Events that this CPU's vendor names, as far as libpfm4 knows it",
                   absence);
    if (!absence)
        lookup->libpfm.module->each(list, &(struct listing){lookup, visitor});
    error_destroy(absence);
}

const struct family vendor_family = {parse, each};
