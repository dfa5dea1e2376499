package hwagent;

/**
 * A key and a value that every sample of a thread has until the label is closed. It follows a virtual thread
 * across parks and carriers, and is not passed on to other threads.
 *
 * <pre>{@code
 * try (Label label = Label.set("tenant", id)) {
 *     serve();
 * }
 * }</pre>
 *
 * <p>Labels nest, and an inner one hides an outer one of the same key. A key keeps its first 4,096 values;
 * the rest become {@code (other)}.
 */
public final class Label implements AutoCloseable {
    private final LabelSlot slot;
    private final Label outer;
    private final int outerNumber;
    private boolean isClosed;

    private Label(LabelSlot slot, int outerNumber) {
        this.slot = slot;
        this.outer = slot.innermost;
        this.outerNumber = outerNumber;
    }

    /**
     * Puts a label on the calling thread. That works whether or not a recording is running.
     *
     * @param key anything but an empty string, {@code thread}, {@code tid}, {@code process} and {@code time}
     * @param value as {@link String#valueOf(Object)} gives it
     * @return the label, which the same thread must close
     */
    public static Label set(String key, Object value) {
        LabelSlot slot = LabelSlot.ofCurrentThread();
        int outerNumber = slot.number(), number = LabelNumbers.of(outerNumber, key, String.valueOf(value));
        Label label = new Label(slot, outerNumber);
        slot.innermost = label;
        slot.enter(number);
        return label;
    }

    /**
     * Takes this label off its thread, with any inside it that are still open. A second call does nothing.
     *
     * @throws IllegalStateException on any other thread
     */
    @Override
    public void close() {
        if (slot.thread != Thread.currentThread())
            throw new IllegalStateException("a label of " + slot.thread +
                                            " cannot be closed by another thread");
        if (isClosed) return;
        for (Label inner = slot.innermost; inner != outer; inner = inner.outer) inner.isClosed = true;
        slot.innermost = outer;
        slot.leave(outerNumber);
    }
}
