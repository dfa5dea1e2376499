package org.openjdk.jmh.results;

public class ScalarResult extends Result {
    public ScalarResult(String label, double value, String unit, AggregationPolicy policy) {}
}
