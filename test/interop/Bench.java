// A benchmark that does one thing while it warms up, and another while it is measured.
package sample;

import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.runner.IterationType;

@State(Scope.Thread)
public class Bench {
    @Param({"100", "300"}) public int pages;
    boolean isMeasured;

    @Setup(org.openjdk.jmh.annotations.Level.Iteration)
    public void note(IterationParams iteration) {
        isMeasured = iteration.getType() == IterationType.MEASUREMENT;
    }

    void touch() throws Exception {
        try (FileChannel file = FileChannel.open(Paths.get("pages"), StandardOpenOption.READ,
                                                 StandardOpenOption.WRITE, StandardOpenOption.CREATE)) {
            ByteBuffer memory = file.map(FileChannel.MapMode.PRIVATE, 0, (long)pages << 16);
            for (int i = 0; i < pages; i++) memory.put(i << 16, (byte)1);
        }
        Thread.sleep(5);
    }

    void warming() throws Exception { touch(); }

    void measured() throws Exception { touch(); }

    @Benchmark
    public void faults() throws Exception {
        if (isMeasured)
            measured();
        else
            warming();
    }
}
