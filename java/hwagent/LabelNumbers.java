package hwagent;

/** Remembers the library's numbers of labels, so that a known one takes no native call and no lock. */
final class LabelNumbers {
    private static final int MOST = 1 << 17, LONGEST = 256;

    private static final class Entry {
        final int hash, outer, number;
        final String key, value;

        Entry(int hash, int outer, String key, String value, int number) {
            this.hash = hash;
            this.outer = outer;
            this.key = key;
            this.value = value;
            this.number = number;
        }
    }

    // At most half full. A reader may miss an entry that is being added, and then asks the library.
    private static volatile Entry[] table = new Entry[256];
    private static int count;

    private LabelNumbers() {}

    static int of(int outer, String key, String value) {
        int hash = ((outer * 31 + key.hashCode()) * 31 + value.hashCode()) * 0x9e3779b9 >>> 8;
        Entry known = find(hash, outer, key, value);
        if (known != null) return known.number;
        int number = Native.internLabel(outer, Native.bytes(key), Native.bytes(value));
        if (number < 0) return ~number;
        if (key.length() <= LONGEST && value.length() <= LONGEST)
            add(new Entry(hash, outer, key, value, number));
        return number;
    }

    private static Entry find(int hash, int outer, String key, String value) {
        Entry[] entries = table;
        for (int place = hash;; place++) {
            Entry entry = entries[place & entries.length - 1];
            if (entry == null || entry.hash == hash && entry.outer == outer && entry.key.equals(key) &&
                                     entry.value.equals(value))
                return entry;
        }
    }

    private static void insert(Entry[] entries, Entry entry) {
        int place = entry.hash;
        while (entries[place & entries.length - 1] != null) place++;
        entries[place & entries.length - 1] = entry;
    }

    private static synchronized void add(Entry entry) {
        if (count == MOST || find(entry.hash, entry.outer, entry.key, entry.value) != null) return;
        Entry[] entries = table;
        if (2 * ++count > entries.length) {
            entries = new Entry[2 * entries.length];
            for (Entry old : table)
                if (old != null) insert(entries, old);
        }
        insert(entries, entry);
        table = entries;
    }
}
