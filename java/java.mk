# The jar, with the library inside, and what Maven wants beside it.

JAVA_SOURCES := $(wildcard java/hwagent/*.java)
JMH_SOURCES := java/hwagent/jmh/JmhProfiler.java
JMH_API := $(shell find java/jmh-api -name '*.java')
VERSION := $(shell sed -n 's/.*HWAGENT_VERSION "\(.*\)"/\1/p' src/base/version.h)
JAR := $(JAVA_HOME)/bin/jar
# JDK 8's javac has no --release, and later ones call 8 obsolete.
JAVAC = $(JAVA_HOME)/bin/javac -Xlint:all,-options -Werror -encoding UTF-8 $(if $(wildcard $(JAVA_HOME)/lib/modules),--release 8)
CARRIED := $(BUILD)/jar/hwagent/Linux-$(patsubst x86_64,amd64,$(ARCH))

# The class hwagent is compiled last and apart, since it would hide the package of its name.
$(BUILD)/jar.stamp: $(JAVA_SOURCES) $(JMH_SOURCES) $(JMH_API) java/hwagent.java
	@echo "javac java"
	@rm -rf $(BUILD)/jar && mkdir -p $(CARRIED)
	@$(JAVAC) -d $(BUILD)/jar -sourcepath java/jmh-api -implicit:none $(JAVA_SOURCES) $(JMH_SOURCES)
	@$(JAVAC) -d $(BUILD)/jar -sourcepath java/jmh-api -implicit:none -cp $(BUILD)/jar java/hwagent.java
	@touch $@

$(BUILD)/hwagent.jar: $(BUILD)/jar.stamp $(BUILD)/libhwagent.so
	@echo "jar $@"
	@$(OBJCOPY) --strip-debug $(BUILD)/libhwagent.so $(CARRIED)/libhwagent.so
	@printf 'Implementation-Version: $(VERSION)\n' > $@.manifest
	@$(JAR) cfm $@ $@.manifest -C $(BUILD)/jar .

$(BUILD)/hwagent-sources.jar: $(JAVA_SOURCES) $(JMH_SOURCES)
	$(JAR) cf $@ -C java hwagent -C java hwagent.java

$(BUILD)/hwagent-javadoc.jar: $(JAVA_SOURCES)
	$(JAVA_HOME)/bin/javadoc -quiet -Xdoclint:all -Xwerror -encoding UTF-8 -d $(BUILD)/javadoc $(JAVA_SOURCES)
	$(JAR) cf $@ -C $(BUILD)/javadoc .

$(BUILD)/hwagent.pom: java/pom.xml src/base/version.h
	sed -e '/<!--/d' -e 's/@VERSION@/$(VERSION)/' $< > $@

# Maven's own settings say where the local repository is. MAVEN_FLAGS=-DlocalRepositoryPath=FOLDER names another.
install-maven: $(addprefix $(BUILD)/hwagent,.jar .pom -sources.jar -javadoc.jar)
	mvn -q -B $(MAVEN_FLAGS) install:install-file -Dfile=$(BUILD)/hwagent.jar -DpomFile=$(BUILD)/hwagent.pom \
		-Dsources=$(BUILD)/hwagent-sources.jar -Djavadoc=$(BUILD)/hwagent-javadoc.jar

.PHONY: install-maven
