#include "profile/transfer.h"
#include "random_profile.h"

static void serialise(const struct profile *profile, struct text *wire) {
    struct transfer transfer;
    transfer_describe(profile, &transfer);
    for (size_t i = 0; i < ARRAY_SIZE(transfer.parts); i++) {
        if (transfer.parts[i].iov_len)
            text_append(wire, transfer.parts[i].iov_base, transfer.parts[i].iov_len);
    }
}

TEST(a_profile_arrives_as_it_was) {
    for (int round = 0; round < 100; round++) {
        CLEANUP(profile_deinit) struct profile sent, received;
        AUTO_TEXT struct text wire = {};
        make_random_profile(&sent);
        serialise(&sent, &wire);
        assert_ok(transfer_read(wire.bytes.items, wire.bytes.count, &received));
        AUTO_FREE char *expected = render(&sent, (struct diff){}), *got = render(&received, (struct diff){});
        assert_string_equal(got, expected);
    }
}

TEST(one_that_is_cut_short_is_refused) {
    CLEANUP(profile_deinit) struct profile sent;
    AUTO_TEXT struct text wire = {};
    make_random_profile(&sent);
    serialise(&sent, &wire);
    for (size_t size = 0; size < wire.bytes.count; size += 1 + random_below(30)) {
        CLEANUP(profile_deinit) struct profile received;
        assert_error(transfer_read(wire.bytes.items, size, &received), "malformed");
    }
}

// The target chooses these bytes, and root may be reading them.
TEST(a_damaged_one_is_refused_or_can_be_written) {
    enum {
        ROUNDS = 2000,
        SIZES = TRANSFER_ARRAYS * sizeof(uint64_t)
    };
    size_t accepted = 0;
    for (int round = 0; round < ROUNDS; round++) {
        CLEANUP(profile_deinit) struct profile sent, received;
        AUTO_TEXT struct text wire = {};
        make_random_profile(&sent);
        serialise(&sent, &wire);
        for (size_t changes = 1 + random_below(3); changes > 0; changes--) {
            size_t arrays = SIZES + sizeof(sent.metrics),
                   at = random_below(2) ? random_below(SIZES + 2 * sizeof(struct metric))
                                        : arrays + random_below(wire.bytes.count - arrays);
            size_t length = random_below(4) ? 1 : 8;
            memset(wire.bytes.items + at, (int)random_below(random_below(2) ? 8 : 256),
                   MIN(length, wire.bytes.count - at));
        }
        if (error_dismiss(transfer_read(wire.bytes.items, wire.bytes.count, &received)))
            continue;
        free(render(&received, (struct diff){}));
        accepted++;
    }
    assert_in_range(accepted, ROUNDS / 10, ROUNDS * 9 / 10);
}

RUN_TESTS(CASE(a_profile_arrives_as_it_was), CASE(one_that_is_cut_short_is_refused),
          CASE(a_damaged_one_is_refused_or_can_be_written))
