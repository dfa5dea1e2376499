package hwagent;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The word of native memory in which the profiler looks for a thread's label. A platform thread has one for
 * life, and a virtual thread while it has a label.
 */
final class LabelSlot {
    private static final int NONE = -1, NUMBER_MASK = (1 << 24) - 1, FIRST_SWEEP = 1024;

    private static final ThreadLocal<LabelSlot> OWN = new ThreadLocal<>();
    private static final ConcurrentHashMap<LabelSlot, Boolean> VIRTUAL = new ConcurrentHashMap<>();
    private static volatile ByteBuffer allSlots;
    private static volatile int nextSweep = FIRST_SWEEP;

    final Thread thread = Thread.currentThread();
    Label innermost;

    private final boolean isVirtual = Native.isVirtual(thread);
    private final ByteBuffer memory;
    private int offset = NONE;

    private LabelSlot() {
        Native.require();
        if (allSlots == null) allSlots = Native.slots().order(ByteOrder.nativeOrder());
        memory = allSlots;
        if (!isVirtual) claim(0);
    }

    static LabelSlot ofCurrentThread() {
        LabelSlot slot = OWN.get();
        if (slot == null) OWN.set(slot = new LabelSlot());
        return slot;
    }

    private void claim(long virtualId) {
        int place = Native.claimSlot(virtualId);
        offset = place < 0 ? NONE : place * Long.BYTES;
    }

    int number() { return offset == NONE ? 0 : (int)memory.getLong(offset) & NUMBER_MASK; }

    private void put(int number) {
        if (offset != NONE) memory.putLong(offset, memory.getLong(offset) & ~NUMBER_MASK | number);
    }

    @SuppressWarnings("deprecation")
    void enter(int number) {
        if (isVirtual && offset == NONE) {
            claim(thread.getId());
            if (offset != NONE) VIRTUAL.put(this, true);
            if (VIRTUAL.size() > nextSweep) sweep();
        }
        put(number);
    }

    void leave(int outerNumber) {
        if (isVirtual && innermost == null)
            release();
        else
            put(outerNumber);
    }

    private void release() {
        if (VIRTUAL.remove(this) == null) return;
        memory.putLong(offset, 0);
        offset = NONE;
    }

    // A virtual thread may end with its label open.
    private static void sweep() {
        nextSweep = Integer.MAX_VALUE;
        for (LabelSlot slot : VIRTUAL.keySet())
            if (!slot.thread.isAlive()) slot.release();
        nextSweep = Math.max(FIRST_SWEEP, 2 * VIRTUAL.size());
    }
}
