#include "libc.h"
#include "native/cfi.h"

#ifdef __x86_64__
static const char sp_name[] = "rsp", fp_name[] = "rbp";
#else
static const char sp_name[] = "sp", fp_name[] = "x29";
#endif

// A rule's value as readelf prints it.
static const char *spelled(struct rule_value value, char *buffer) {
    const char *base = value.base == ARCH_SP          ? sp_name
                       : value.base == ARCH_FP        ? fp_name
                       : value.base == RULE_CALLER_SP ? "c"
                                                      : nullptr;
    if (!base || value.load != (value.base == RULE_CALLER_SP))
        return "other";
    sprintf(buffer, "%s%+d", base, value.offset);
    return buffer;
}

static size_t split(char *line, char **words, size_t most) {
    size_t count = 0;
    for (char *rest, *word = strtok_r(line, " \n", &rest); word && count < most;
         word = strtok_r(nullptr, " \n", &rest)) {
        if (word[0] != '(') // the name of a register that has been given by number
            words[count++] = word;
    }
    return count;
}

TEST(every_row_of_libc_agrees_with_readelf) {
    const struct library *libc = find_libc();
    FILE *listing = oracle("readelf --debug-dump=no-follow-links,frames-interp '%s'", libc->path);
    uintptr_t begin = 0, end = 0;
    size_t fp_column = 0, pc_column = 0, checked = 0;
    for (char line[1024], *words[32], buffer[32]; fgets(line, sizeof(line), listing);) {
        size_t count = split(line, words, ARRAY_SIZE(words));
        if (count >= 4 && (strcmp(words[3], "FDE") == 0 || strcmp(words[3], "CIE") == 0)) {
            char *rest = "..0";
            begin = words[3][0] == 'F' ? strtoull(words[5] + 3, &rest, 16) : 0;
            end = strtoull(rest + 2, nullptr, 16);
        } else if (count >= 3 && strcmp(words[0], "LOC") == 0) {
            for (fp_column = count - 1; fp_column > 0 && strcmp(words[fp_column], fp_name) != 0;)
                fp_column--;
            for (pc_column = count - 1; pc_column > 1 && strcmp(words[pc_column], "ra") != 0;)
                pc_column--;
        } else if (count >= 3 && in_range(strtoull(words[0], nullptr, 16), begin, end) &&
                   words[pc_column][0] == 'c' &&
                   (strncmp(words[1], sp_name, strlen(sp_name)) == 0 ||
                    strncmp(words[1], fp_name, strlen(fp_name)) == 0)) {
            uintptr_t function;
            struct rule rule;
            assert_int_equal(
                cfi_find(libc->unwind_index, libc->bias + strtoull(words[0], nullptr, 16), &function, &rule),
                CFI_RULE);
            assert_int_equal(function - libc->bias, begin);
            assert_string_equal(spelled(rule.sp, buffer), words[1]);
            assert_string_equal(spelled(rule.pc, buffer), words[pc_column]);
            if (fp_column && words[fp_column][0] == 'c')
                assert_string_equal(spelled(rule.fp, buffer), words[fp_column]);
            checked++;
        }
    }
    assert_int_equal(pclose(listing), 0);
    assert_true(checked > 5000);
}

TEST(damaged_tables_give_an_answer) {
    const struct library *libc = find_libc();
    // The index and .eh_frame refer to each other and to the code by distance, so a copy of both works too.
    size_t size = 256 << 10, found = 0;
    uint8_t *copy = malloc(size);
    for (int round = 0; round < 40; round++) {
        peek_bytes(libc->unwind_index.position, size, copy);
        for (int i = 0; i < round * 200; i++)
            copy[12 + random_below(size - 12)] = (uint8_t)random_below(256);
        for (int i = 0; i < 500; i++) {
            uintptr_t function, pc = libc->code_begin + random_below(libc->code_end - libc->code_begin);
            struct rule rule;
            found +=
                cfi_find(cursor_over((uintptr_t)copy, cursor_left(&libc->unwind_index)),
                         pc - libc->unwind_index.position + (uintptr_t)copy, &function, &rule) == CFI_RULE;
        }
    }
    free(copy);
    assert_in_range(found, 1000, 19000);
}

RUN_TESTS(CASE(every_row_of_libc_agrees_with_readelf), CASE(damaged_tables_give_an_answer))
