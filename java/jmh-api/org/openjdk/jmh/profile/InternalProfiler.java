package org.openjdk.jmh.profile;

import java.util.Collection;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.Result;

public interface InternalProfiler {
    String getDescription();
    void beforeIteration(BenchmarkParams benchmark, IterationParams iteration);
    Collection<? extends Result> afterIteration(BenchmarkParams benchmark, IterationParams iteration,
                                                IterationResult result);
}
