package hwagent;

import java.util.List;

/**
 * What some {@link Counters} had counted at one moment. An event that they do not count is an illegal
 * argument.
 */
public final class Reading {
    static final int WORDS = 5;

    private final List<String> events;
    private final long[] words;

    Reading(List<String> events, long[] words) {
        this.events = events;
        this.words = words;
    }

    private long word(String event, int place) {
        int number = events.indexOf(event);
        for (int i = 0; number < 0 && i < events.size(); i++)
            number = events.get(i).equalsIgnoreCase(event) ? i : -1;
        if (number < 0) throw new IllegalArgumentException(event + " is not among " + events);
        return words[number * WORDS + place];
    }

    /**
     * Lists the events.
     *
     * @return their names, as they were given
     */
    public List<String> events() { return events; }

    /**
     * Gives what was counted.
     *
     * @param event as it was given
     * @return the count, or for a clock nanoseconds
     */
    public long value(String event) { return word(event, 0); }

    /**
     * Tells how long the threads ran while the counters were started.
     *
     * @param event as it was given
     * @return nanoseconds
     */
    public long timeEnabled(String event) { return word(event, 1); }

    /**
     * Tells in how much of {@link #timeEnabled} the event had a counter. That is less if events had to take
     * turns.
     *
     * @param event as it was given
     * @return nanoseconds
     */
    public long timeRunning(String event) { return word(event, 2); }

    /**
     * Estimates the count for all of {@link #timeEnabled}.
     *
     * @param event as it was given
     * @return the value, scaled by the time enabled over the time running
     */
    public long estimate(String event) { return word(event, 3); }

    /**
     * Tells whether what happened in the kernel is left out, for want of permission.
     *
     * @param event as it was given
     * @return whether it is
     */
    public boolean isUserOnly(String event) { return word(event, 4) != 0; }

    @Override
    public String toString() {
        StringBuilder text = new StringBuilder();
        for (String event : events)
            text.append(text.length() == 0 ? "" : ", ").append(event).append('=').append(estimate(event));
        return text.toString();
    }
}
