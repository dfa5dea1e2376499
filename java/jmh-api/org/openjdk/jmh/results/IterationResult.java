package org.openjdk.jmh.results;

public abstract class IterationResult {
    public abstract IterationResultMetaData getMetadata();
}
