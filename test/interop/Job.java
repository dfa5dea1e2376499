// A Spark job whose tasks burn CPU, so that every executor has some.
import java.util.Collections;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

public class Job {
    static long burn(int seed) {
        long x = seed;
        for (long end = System.nanoTime() + 300_000_000; System.nanoTime() < end;)
            for (int i = 0; i < 10000; i++) x = x * 31 + (x >>> 7);
        return x;
    }

    public static void main(String[] args) {
        try (JavaSparkContext spark = new JavaSparkContext(new SparkConf().setAppName("job"))) {
            System.out.println(
                "tasks=" + spark.parallelize(Collections.nCopies(8, 1), 8).map(Job::burn).collect().size());
        }
    }
}
