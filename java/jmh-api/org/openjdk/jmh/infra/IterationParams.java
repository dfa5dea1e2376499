package org.openjdk.jmh.infra;

import org.openjdk.jmh.runner.IterationType;

public abstract class IterationParams {
    public abstract IterationType getType();
    public abstract int getCount();
}
