#include "libc.h"

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

#ifdef __aarch64__
static enum arch_flow flow_of(const char *text) {
    static const struct {
        const char *prefix;
        enum arch_flow flow;
    } flows[] = {{"bl\t", ARCH_FLOW_CALL},     {"blr", ARCH_FLOW_CALL},   {"ret", ARCH_FLOW_JUMP_REG},
                 {"br\t", ARCH_FLOW_JUMP_REG}, {"b\t", ARCH_FLOW_JUMP},   {"b.", ARCH_FLOW_BRANCH},
                 {"cb", ARCH_FLOW_BRANCH},     {"tbz", ARCH_FLOW_BRANCH}, {"tbnz", ARCH_FLOW_BRANCH},
                 {"brk", ARCH_FLOW_STOP},      {"udf", ARCH_FLOW_STOP}};
    for (size_t i = 0; i < ARRAY_SIZE(flows); i++) {
        if (starts_with(text, flows[i].prefix))
            return flows[i].flow;
    }
    return ARCH_FLOW_NEXT;
}

// By how much "[sp, #-16]!", "[sp], #16" or "add sp, sp, #0x10" moves sp.
static bool agrees_on_the_stack(const struct arch_instruction *instruction, const char *text) {
    const char *before = strstr(text, "]!") ? strstr(text, "[sp, #") : nullptr,
               *after = strstr(text, "[sp], #");
    const char *sum = strstr(text, "\tsp, sp, #");
    long expected = before || after || sum ? strtol(strchr(text, '#') + 1, nullptr, 0) : 0, found = 0;
    expected *= (starts_with(text, "sub") ? -1 : 1) * (strstr(text, "lsl #12") ? 4096 : 1);
    for (size_t i = 0; i < instruction->effect_count; i++) {
        const struct arch_effect *effect = &instruction->effects[i];
        found += effect->kind == ARCH_SET && effect->reg == ARCH_SP && effect->base == ARCH_SP
                     ? effect->offset
                     : 0;
    }
    return found == expected || starts_with(text, "and");
}
#else
static bool agrees_on_the_stack(const struct arch_instruction *instruction, const char *text) {
    const struct arch_effect *last = &instruction->effects[instruction->effect_count - 1];
    return !starts_with(text, "push") || (last->reg == ARCH_SP && last->offset == -ARCH_WORD);
}

static enum arch_flow flow_of(const char *text) {
    for (const char *const *prefix =
             (const char *[]){"notrack ", "bnd ", "repz ", "data16 ", "addr32 ", "rex.W ", nullptr};
         *prefix; prefix++) {
        while (starts_with(text, *prefix))
            text += strlen(*prefix);
    }
    const char *operand = text + strcspn(text, " \n");
    operand += strspn(operand, " ");
    if (starts_with(text, "call"))
        return ARCH_FLOW_CALL;
    if (starts_with(text, "ret"))
        return ARCH_FLOW_JUMP_REG;
    if (starts_with(text, "jmp"))
        return operand[0] != '*'   ? ARCH_FLOW_JUMP
               : operand[1] == '%' ? ARCH_FLOW_JUMP_REG
                                   : ARCH_FLOW_JUMP_MEMORY;
    if (starts_with(text, "hlt") || starts_with(text, "ud2") || starts_with(text, "int3"))
        return ARCH_FLOW_STOP;
    return text[0] == 'j' ? ARCH_FLOW_BRANCH : ARCH_FLOW_NEXT;
}
#endif

TEST(lengths_and_flows_agree_with_objdump) {
    const struct library *libc = find_libc();
    FILE *listing = oracle("objdump -d -j .text --insn-width=16 '%s'", libc->path);
    size_t checked = 0;
    for (char line[1024]; fgets(line, sizeof(line), listing);) {
        char *bytes, *text;
        uintptr_t pc = libc->bias + strtoull(line, &bytes, 16);
        if (strncmp(bytes, ":\t", 2) != 0 || !(text = strchr(bytes += 2, '\t')))
            continue;
        size_t length = 0;
        for (; bytes < text; bytes++)
            length += *bytes != ' ';
        length /= 2;
        struct arch_instruction instruction;
        arch_decode(pc, &instruction);
        // objdump joins FWAIT to the instruction after it, and a call to the next one counts as a push.
        bool is_quirk = ARCH_CALL_PUSHES && (peek8(pc) == 0x9b || (peek(pc) << 24) == 0xe8000000);
        // A jump into a table just after it counts as going on.
        is_quirk |= starts_with(text + 1, "br\t") && instruction.flow == ARCH_FLOW_NEXT;
        if (!is_quirk && (instruction.length != length || instruction.flow != flow_of(text + 1) ||
                          !agrees_on_the_stack(&instruction, text + 1)))
            fail_msg("length %u and flow %u for %s", instruction.length, instruction.flow, line);
        if (instruction.flow == ARCH_FLOW_CALL)
            assert_true(arch_follows_call(pc + length));
        checked++;
    }
    assert_int_equal(pclose(listing), 0);
    assert_true(checked > 100000);
}

TEST(random_bytes_give_bounded_instructions) {
    alignas(4) uint8_t bytes[64];
    for (int round = 0; round < 200000; round++) {
        for (size_t i = 0; i < sizeof(bytes); i++)
            bytes[i] = (uint8_t)random_below(256);
        struct arch_instruction instruction;
        arch_decode((uintptr_t)bytes + 16, &instruction);
        assert_in_range(instruction.length, 1, 32);
        assert_in_range(instruction.effect_count, 0, ARRAY_SIZE(instruction.effects));
        for (size_t i = 0; i < instruction.effect_count; i++) {
            const struct arch_effect *effect = &instruction.effects[i];
            assert_true(effect->kind == ARCH_CLOBBER || effect->base < ARCH_REGISTER_COUNT);
            assert_true(effect->kind == ARCH_STORE || effect->reg < ARCH_REGISTER_COUNT);
        }
    }
}

TEST(unreadable_memory_is_no_instruction) {
    struct arch_instruction instruction;
    arch_decode(64, &instruction);
    assert_int_equal(instruction.flow, ARCH_FLOW_STOP);
}

RUN_TESTS(CASE(lengths_and_flows_agree_with_objdump), CASE(random_bytes_give_bounded_instructions),
          CASE(unreadable_memory_is_no_instruction))
