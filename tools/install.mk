# `make install`, and `make dist`: the same files in an archive, built to load on glibc 2.17 and later.

PREFIX ?= /usr/local
ROOT = $(DESTDIR)$(PREFIX)

# The libraries that are linked in. Their notices are those of the packages that they came from.
LINKED := libiberty-dev libpfm4-dev zlib1g-dev

# `install` replaces a file and does not write into it, so a JVM that has the old library loaded is safe.
install: all
	install -D -m 755 $(BUILD)/hwagent "$(ROOT)/bin/hwagent"
	install -D -m 644 $(BUILD)/libhwagent.so "$(ROOT)/lib/libhwagent.so"
	install -D -m 644 include/hwagent.h "$(ROOT)/include/hwagent.h"
	install -D -m 644 $(BUILD)/hwagent.jar "$(ROOT)/share/java/hwagent.jar"
	install -D -m 644 $(BUILD)/hwagent.1 "$(ROOT)/share/man/man1/hwagent.1"
	install -D -m 644 $(BUILD)/hwagent.bash "$(ROOT)/share/bash-completion/completions/hwagent"
	sed 's/@VERSION@/$(VERSION)/' tools/hwagent.pc | install -D -m 644 /dev/stdin "$(ROOT)/lib/pkgconfig/hwagent.pc"
	install -D -m 644 -t "$(ROOT)/share/doc/hwagent" README.md CHANGELOG.md
	install -D -m 644 -t "$(ROOT)/share/doc/hwagent/docs" docs/*

DIST := hwagent-$(VERSION)-linux-$(ARCH)
OLD := $(abspath $(BUILD))/dist

# The C library is the old one. The kernel's headers and the linked libraries are this machine's.
run-dist:
	@mkdir -p $(OLD)/include $(OLD)/lib
	@for header in linux/perf_event.h asm/unistd.h asm-generic/errno.h libiberty/demangle.h perfmon/pfmlib.h zlib.h zconf.h; do \
		path=$$(echo "#include <$$header>" | $(CC) -DHAVE_DECL_BASENAME=1 -M -x c - | tr ' ' '\n' | grep -m 1 "/$$header$$") && \
		ln -sfn $${path%/$$header}/$${header%%/*} $(OLD)/include/$${header%%/*} || exit; done
	@for name in libiberty.a libz.a; do ln -sf $$($(CC) -print-file-name=$$name) $(OLD)/lib; done
	@rm -rf $(OLD)/$(DIST)
	@sysroot=$$(tools/get-sysroot) && \
		$(MAKE) --no-print-directory BUILD=$(OLD) LIBPFM=$(LIBPFM) PREFIX=/$(DIST) DESTDIR=$(OLD) install \
		CC="$(CC) --sysroot=$$sysroot -B$$sysroot/usr/lib64 -L$$sysroot/usr/lib64 -L$(OLD)/lib -isystem $(OLD)/include" \
		CFLAGS="$(CFLAGS) -ffile-prefix-map=$(CURDIR)=." >/dev/null
	@for package in $(LINKED); do \
		install -D -m 644 /usr/share/doc/$$package/copyright $(OLD)/$(DIST)/share/doc/hwagent/notices/$${package%-dev} || exit; done
	@install -m 644 -t $(OLD)/$(DIST)/share/doc/hwagent/notices $(addprefix /usr/share/common-licenses/,GPL-2 GPL-3 LGPL-2.1)
	@$(OBJCOPY) --strip-debug $(OLD)/$(DIST)/bin/hwagent && $(OBJCOPY) --strip-debug $(OLD)/$(DIST)/lib/libhwagent.so
	tar -C $(OLD) --owner=0 --group=0 --numeric-owner --sort=name -czf $(BUILD)/$(DIST).tar.gz $(DIST)

.PHONY: install run-dist
