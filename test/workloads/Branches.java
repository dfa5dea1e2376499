// Works for ever at the ends of many call chains. Args: their depth, and their number.
public class Branches {
    static volatile long sink;

    static long left(int depth, int chain) { return next(depth, chain) + 1; }

    static long right(int depth, int chain) { return next(depth, chain) + 2; }

    // The innermost frames spell the chain's number.
    static long next(int depth, int chain) {
        if (depth == 0) return Busy.work();
        return depth <= 24 && (chain >> depth - 1 & 1) == 1 ? right(depth - 1, chain)
                                                            : left(depth - 1, chain);
    }

    public static void main(String[] args) throws Exception {
        int depth = Integer.parseInt(args[0]) / 2, chains = Integer.parseInt(args[1]);
        Busy.ready();
        for (int chain = 0;; chain = (chain + 1) % chains) sink = next(depth, chain);
    }
}
