package hwagent.jmh;

import hwagent.Counters;
import hwagent.Profiler;
import hwagent.Reading;
import java.io.File;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.results.AggregationPolicy;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.results.ScalarResult;
import org.openjdk.jmh.runner.IterationType;

/** Profiles the measured iterations of each benchmark, and gives their counters for each operation. */
public class JmhProfiler implements InternalProfiler {
    private static final String[] USUAL = {"task-clock",   "page-faults",   "context-switches", "cycles",
                                           "instructions", "branch-misses", "cache-misses"};
    private static final int LONGEST_NAME = 200;

    private final List<String> events = new ArrayList<>();
    private String options = "", folder = "hwagent";
    private Counters counters;
    private int measured;

    /** Semicolons separate the options: {@code dir}, {@code count}, and any of the agent's. */
    public JmhProfiler(String line) {
        for (String option : line.split(";")) {
            String[] parts = option.trim().split("\\s*=\\s*", 2);
            String name = parts.length == 2 ? parts[0].toLowerCase(Locale.ROOT) : "";
            if (name.equals("dir"))
                folder = parts[1];
            else if (name.equals("count"))
                for (String event : parts[1].split("\\+(?![0-9])")) events.add(event.trim());
            else
                options += option + ",";
        }
        events.forEach(Counters::check);
    }

    @Override
    public String getDescription() {
        return "hwagent: a flame graph of each benchmark, and counters for each operation";
    }

    private static String quoted(String text) {
        return text.contains("\"") ? "'" + text + "'" : '"' + text + '"';
    }

    // A name that has had to change gets a number, or two benchmarks might share it.
    private String files(BenchmarkParams benchmark) {
        String id = benchmark.id(), name = id.replaceAll("[^A-Za-z0-9._-]", "_");
        if (!name.equals(id) || name.length() > LONGEST_NAME)
            name = name.substring(0, Math.min(name.length(), LONGEST_NAME)) + "-" +
                   Integer.toHexString(id.hashCode());
        new File(folder).mkdirs();
        String stem = folder.replace("%", "%%") + "/" + name + (benchmark.getForks() > 1 ? "-%p" : "");
        return "title=" + name + ",file=" + quoted(stem + ".html") + ",file=" + quoted(stem + ".pb.gz") + ",";
    }

    @Override
    public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
        if (iteration.getType() != IterationType.MEASUREMENT) {
            Profiler.start("idle," + options);
            return;
        }
        for (int i = events.isEmpty() ? 0 : USUAL.length; i < USUAL.length; i++)
            if (Counters.isAvailable(USUAL[i])) events.add(USUAL[i]);
        if (measured == 0)
            Profiler.start(files(benchmark) + options + "checkpoint=no");
        else
            Profiler.resume();
        counters = events.isEmpty() ? null : Counters.forProcess(events.toArray(new String[0]));
        if (counters != null) counters.start();
    }

    private List<Result> perOperation(long operations) {
        List<Result> results = new ArrayList<>();
        try (Counters ending = counters) {
            Reading reading = ending == null || operations == 0 ? null : ending.read();
            for (int i = 0; reading != null && i < events.size(); i++) {
                String event = events.get(i);
                if (reading.timeRunning(event) > 0)
                    results.add(new ScalarResult(event + (reading.isUserOnly(event) ? ":u" : ""),
                                                 (double)reading.estimate(event) / operations,
                                                 event.matches("cpu|.*-clock") ? "ns/op" : "#/op",
                                                 AggregationPolicy.AVG));
            }
        }
        return results;
    }

    @Override
    public Collection<? extends Result> afterIteration(BenchmarkParams benchmark, IterationParams iteration,
                                                       IterationResult result) {
        if (iteration.getType() != IterationType.MEASUREMENT) return new ArrayList<>();
        List<Result> results = perOperation(result.getMetadata().getAllOps());
        measured = (measured + 1) % iteration.getCount();
        if (measured == 0)
            Profiler.stop();
        else
            Profiler.pause();
        return results;
    }
}
