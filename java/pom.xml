<?xml version="1.0" encoding="UTF-8"?>
<!-- For those who depend on the jar. `make` builds it, and fills in the version. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>hwagent</groupId>
  <artifactId>hwagent</artifactId>
  <version>@VERSION@</version>
  <name>hwagent</name>
  <description>A sampling profiler, labels and hardware counters for the HotSpot JVM on Linux</description>
  <dependencies>
    <dependency>
      <groupId>org.openjdk.jmh</groupId>
      <artifactId>jmh-core</artifactId>
      <version>1.37</version>
      <optional>true</optional>
    </dependency>
  </dependencies>
</project>
