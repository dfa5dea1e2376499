// Finds the length of any x86-64 instruction, and the meaning of the few that move the stack or the flow.
#include "arch/memory.h"

enum {
    LONGEST_INSTRUCTION = 15,
    ENCODED_SP = 4,
    REX_B = 1,
    REX_X = 2,
    REX_R = 4,
    REX_W = 8,
};

// What follows each opcode. '.' nothing, 'm' ModRM, 'b' imm8, 'w' imm16, 'z' imm16 or imm32, 'v' an
// immediate of the operand's size, 'a' an address, 'B' ModRM and imm8, 'Z' ModRM and imm16 or imm32,
// 't' ModRM and, for TEST, an immediate, 'p' it is a prefix, 'x' it traps, is invalid or is never generated.
[[gnu::nonstring]] static const char one_byte_forms[256] = "mmmmbzxxmmmmbzxx"
                                                           "mmmmbzxxmmmmbzxx"
                                                           "mmmmbzpxmmmmbzpx"
                                                           "mmmmbzpxmmmmbzpx"
                                                           "xxxxxxxxxxxxxxxx"
                                                           "................"
                                                           "xxxmppppzZbB...."
                                                           "bbbbbbbbbbbbbbbb"
                                                           "BZxBmmmmmmmmmmmm"
                                                           "..........x....."
                                                           "aaaa....bz......"
                                                           "bbbbbbbbvvvvvvvv"
                                                           "BBw.xxBZx.xxxbxx"
                                                           "mmmmxxx.mmmmmmmm"
                                                           "bbbbbbbbzzxb...."
                                                           "pxppx.tt......mm";
[[gnu::nonstring]] static const char two_byte_forms[256] = "mmmmx.xxxxxxxm.B"
                                                           "mmmmmmmmmmmmmmmm"
                                                           "mmmmxxxxmmmmmmmm"
                                                           "......x.xxxxxxxx"
                                                           "mmmmmmmmmmmmmmmm"
                                                           "mmmmmmmmmmmmmmmm"
                                                           "mmmmmmmmmmmmmmmm"
                                                           "BBBBmmm.mmmmmmmm"
                                                           "zzzzzzzzzzzzzzzz"
                                                           "mmmmmmmmmmmmmmmm"
                                                           "...mBmxx...mBmmm"
                                                           "mmmmmmmmmxBmmmmm"
                                                           "mmBmBBBm........"
                                                           "mmmmmmmmmmmmmmmm"
                                                           "mmmmmmmmmmmmmmmm"
                                                           "mmmmmmmmmmmmmmmx";

struct encoding {
    uintptr_t next;
    int64_t immediate;
    int32_t displacement;
    uint8_t map, opcode, rex;
    uint8_t extension; // ModRM's reg field, where it is part of the opcode
    uint8_t reg;       // as encoded
    uint8_t rm;        // a register if direct; else the base of base + displacement, or ARCH_NO_REGISTER
    bool direct, narrow, vector;
};

static uint8_t take_byte(struct encoding *e) {
    return peek8(e->next++);
}

static int64_t take_signed(struct encoding *e, unsigned size) {
    unsigned unused = 64 - 8 * size;
    int64_t value = (int64_t)(peek_sized(e->next, size) << unused) >> unused;
    e->next += size;
    return value;
}

static void take_modrm(struct encoding *e) {
    uint8_t modrm = take_byte(e), mode = modrm >> 6, base = modrm & 7;
    bool plain = true;
    e->extension = (modrm >> 3) & 7;
    e->reg = e->extension | (e->rex & REX_R ? 8 : 0);
    e->direct = mode == 3;
    if (!e->direct && base == 4) {
        uint8_t sib = take_byte(e);
        plain = ((sib >> 3) & 7) == 4 && !(e->rex & REX_X);
        base = sib & 7;
    }
    bool baseless = mode == 0 && base == 5;
    if (mode == 1 || mode == 2 || baseless)
        e->displacement = (int32_t)take_signed(e, mode == 1 ? 1 : 4);
    e->rm = plain && !baseless ? base | (e->rex & REX_B ? 8 : 0) : ARCH_NO_REGISTER;
}

// Reads up to and including the opcode, and returns its form.
static char take_opcode(struct encoding *e, uintptr_t limit) {
    uint8_t byte = take_byte(e);
    for (; (one_byte_forms[byte] == 'p' || (byte & 0xf0) == 0x40) && e->next < limit; byte = take_byte(e)) {
        e->narrow |= byte == 0x66;
        e->rex = (byte & 0xf0) == 0x40 ? byte : 0;
    }
    if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) { // VEX and EVEX
        e->vector = true;
        e->map = byte == 0xc5 ? 1 : peek8(e->next) & 7;
        e->next += byte == 0xc5 ? 1 : byte == 0xc4 ? 2 : 3;
        byte = take_byte(e);
    } else if (byte == 0x0f) {
        byte = take_byte(e);
        e->map = byte == 0x38 ? 2 : byte == 0x3a ? 3 : 1;
        if (e->map > 1)
            byte = take_byte(e);
    }
    e->opcode = byte;
    static const char other_maps[] = "xxmBxmmx";
    if (e->map > 1)
        return other_maps[e->map];
    return (e->map ? two_byte_forms : one_byte_forms)[byte];
}

static bool take_operands(struct encoding *e, char form) {
    unsigned z = e->narrow && !(e->rex & REX_W) ? 2 : 4, size = 0;
    if (form == 'm' || form == 'B' || form == 'Z' || form == 't')
        take_modrm(e);
    if (form == 'b' || form == 'B')
        size = 1;
    else if (form == 'w')
        size = 2;
    else if (form == 'z' || form == 'Z')
        size = z;
    else if (form == 'v')
        size = e->rex & REX_W ? 8 : z;
    else if (form == 'a')
        size = 8;
    else if (form == 't' && e->extension < 2)
        size = e->opcode & 1 ? z : 1;
    if (size)
        e->immediate = take_signed(e, size);
    return form != 'x' && form != 'p';
}

static uint8_t dwarf_number(uint8_t encoded) {
    static const uint8_t low[8] = {0, 2, 1, 3, 7, 6, 4, 5};
    return encoded < 8 ? low[encoded] : encoded;
}

static void add(struct arch_instruction *out, enum arch_effect_kind kind, uint8_t reg, uint8_t base,
                int64_t offset) {
    out->effects[out->effect_count++] = (struct arch_effect){kind, reg, base, (int32_t)offset};
}

static void push(struct arch_instruction *out, uint8_t reg) {
    add(out, ARCH_STORE, reg, ARCH_SP, -ARCH_WORD);
    add(out, ARCH_SET, ARCH_SP, ARCH_SP, -ARCH_WORD);
}

static void pop(struct arch_instruction *out, uint8_t reg) {
    if (reg != ARCH_NO_REGISTER)
        add(out, ARCH_LOAD, reg, ARCH_SP, 0);
    if (reg != ARCH_SP)
        add(out, ARCH_SET, ARCH_SP, ARCH_SP, ARCH_WORD);
}

static void transfer(struct arch_instruction *out, enum arch_flow flow, const struct encoding *e) {
    out->flow = flow;
    out->target = e->next + e->immediate;
}

// MOV and LEA.
static void describe_move(const struct encoding *e, struct arch_instruction *out) {
    uint8_t reg = dwarf_number(e->reg), rm = dwarf_number(e->rm);
    bool exact = (e->rex & REX_W) && rm != ARCH_NO_REGISTER;
    if (e->opcode != 0x89)
        add(out,
            !exact                           ? ARCH_CLOBBER
            : e->direct || e->opcode == 0x8d ? ARCH_SET
                                             : ARCH_LOAD,
            reg, rm, e->displacement);
    else if (e->direct)
        add(out, exact ? ARCH_SET : ARCH_CLOBBER, rm, reg, 0);
    else if (exact)
        add(out, ARCH_STORE, reg, rm, e->displacement);
}

// The eight arithmetic operations with an immediate, of which the last is CMP.
static void describe_immediate(const struct encoding *e, struct arch_instruction *out) {
    enum {
        ADD = 0,
        AND = 4,
        SUB = 5,
        CMP = 7
    };
    uint8_t rm = dwarf_number(e->rm);
    // Code that aligns sp either restores it afterwards or knows that it was aligned already.
    if (!e->direct || e->extension == CMP || (e->extension == AND && e->rm == ENCODED_SP))
        return;
    if ((e->rex & REX_W) && (e->extension == ADD || e->extension == SUB))
        add(out, ARCH_SET, rm, rm, e->extension == ADD ? e->immediate : -e->immediate);
    else
        add(out, ARCH_CLOBBER, rm, 0, 0);
}

static void describe_indirect(const struct encoding *e, struct arch_instruction *out) {
    enum {
        CALL = 2,
        JMP = 4,
        PUSH = 6
    };
    out->reg = dwarf_number(e->rm);
    if (e->extension == CALL) {
        out->flow = ARCH_FLOW_CALL;
    } else if (e->extension == JMP) {
        out->flow = e->direct ? ARCH_FLOW_JUMP_REG : ARCH_FLOW_JUMP_MEMORY;
    } else if (e->extension == PUSH && !e->direct && e->rm != ARCH_NO_REGISTER) {
        add(out, ARCH_LOAD, ARCH_RETURN_ADDRESS, out->reg, e->displacement); // as a temporary
        push(out, ARCH_RETURN_ADDRESS);
    } else if (e->extension == PUSH) {
        push(out, e->direct ? out->reg : ARCH_NO_REGISTER);
    }
}

static void describe(const struct encoding *e, struct arch_instruction *out) {
    uint8_t opcode = e->opcode, embedded = dwarf_number((opcode & 7) | (e->rex & REX_B ? 8 : 0));
    switch (opcode) {
    case 0x01: // ADD
    case 0x21: // AND
    case 0x29: // SUB
    case 0x03:
    case 0x23:
    case 0x2b:
        if (opcode & 2 ? e->reg == ENCODED_SP : e->direct && e->rm == ENCODED_SP)
            add(out, ARCH_CLOBBER, ARCH_SP, 0, 0);
        break;
    case 0x50 ... 0x57:
        push(out, embedded);
        break;
    case 0x58 ... 0x5f:
        pop(out, embedded);
        break;
    case 0x68:
    case 0x6a:
    case 0x9c:
        push(out, ARCH_NO_REGISTER);
        break;
    case 0x8f:
    case 0x9d:
        pop(out, ARCH_NO_REGISTER);
        break;
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
        transfer(out, ARCH_FLOW_BRANCH, e);
        break;
    case 0x81:
    case 0x83:
        describe_immediate(e, out);
        break;
    case 0x89:
    case 0x8b:
    case 0x8d:
        describe_move(e, out);
        break;
    case 0xc3:
        pop(out, ARCH_RETURN_ADDRESS);
        out->flow = ARCH_FLOW_JUMP_REG;
        out->reg = ARCH_RETURN_ADDRESS;
        break;
    case 0xc9:
        add(out, ARCH_SET, ARCH_SP, ARCH_FP, 0);
        pop(out, ARCH_FP);
        break;
    case 0xe8:
        if (e->immediate == 0) // only there to push its own address
            push(out, ARCH_NO_REGISTER);
        else
            transfer(out, ARCH_FLOW_CALL, e);
        break;
    case 0xe9:
    case 0xeb:
        transfer(out, ARCH_FLOW_JUMP, e);
        break;
    case 0xff:
        describe_indirect(e, out);
        break;
    default:
        break;
    }
}

void arch_decode(uintptr_t pc, struct arch_instruction *instruction) {
    struct encoding e = {.next = pc};
    bool valid = take_operands(&e, take_opcode(&e, pc + LONGEST_INSTRUCTION));
    instruction->target = 0;
    instruction->effect_count = 0;
    instruction->length = (uint8_t)(e.next - pc);
    instruction->flow = ARCH_FLOW_NEXT;
    // No generator emits "add [rax], al": two zero bytes are padding or unreadable memory.
    if (!valid || (e.map == 0 && e.opcode == 0 && peek16(pc) == 0))
        instruction->flow = ARCH_FLOW_STOP;
    else if (e.map == 0 && !e.vector)
        describe(&e, instruction);
    else if (e.map == 1 && !e.vector && (e.opcode & 0xf0) == 0x80)
        transfer(instruction, ARCH_FLOW_BRANCH, &e);
}
