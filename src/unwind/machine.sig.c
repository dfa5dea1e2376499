#include "unwind/machine.h"

enum {
    FIRST_COMPUTED_BASE = 0x40
};

static const struct rule_value unknown = {.base = RULE_UNKNOWN};

static bool same(struct rule_value a, struct rule_value b) {
    return a.base == b.base && a.offset == b.offset && a.load == b.load && a.addend == b.addend;
}

void machine_init(struct machine *machine) {
    machine->store_count = 0;
    machine->loaded_base = RULE_UNKNOWN;
    machine->next_base = FIRST_COMPUTED_BASE;
    for (unsigned reg = 0; reg < ARCH_REGISTER_COUNT; reg++)
        machine->registers[reg] = (struct rule_value){.base = (uint8_t)reg};
}

struct rule_value value_plus(struct rule_value value, int32_t amount) {
    bool overflows = value.load ? ckd_add(&value.addend, value.addend, amount)
                                : ckd_add(&value.offset, value.offset, amount);
    return overflows ? unknown : value;
}

// Its place among the stores, or TRACKED_STORES.
static unsigned find_store(const struct machine *machine, struct rule_value address) {
    for (unsigned i = 0; i < machine->store_count; i++) {
        if (same(machine->stores[i].address, address))
            return i;
    }
    return TRACKED_STORES;
}

bool machine_recall(const struct machine *machine, struct rule_value address, struct rule_value *value) {
    unsigned place = find_store(machine, address);
    if (place < TRACKED_STORES)
        *value = machine->stores[place].value;
    return place < TRACKED_STORES;
}

struct rule_value machine_load(const struct machine *machine, struct rule_value address) {
    struct rule_value stored;
    if (machine_recall(machine, address, &stored))
        return stored;
    // Below the starting sp there was nothing: the store has been forgotten.
    if (address.base == RULE_UNKNOWN || address.load || (address.base == ARCH_SP && address.offset < 0))
        return unknown;
    address.load = true;
    return address;
}

// The place of a store that is now below sp, or TRACKED_STORES.
static unsigned find_popped(const struct machine *machine) {
    struct rule_value sp = machine->registers[ARCH_SP];
    unsigned i = 0;
    while (i < TRACKED_STORES && machine->stores[i].address.base == sp.base &&
           machine->stores[i].address.offset >= sp.offset)
        i++;
    return i;
}

// Storing an unknown value changes nothing. A stub that replaces its return address with a handler's still
// has the same caller.
static void store(struct machine *machine, struct rule_value address, struct rule_value value) {
    if (value.base == RULE_UNKNOWN || address.base == RULE_UNKNOWN)
        return;
    unsigned place = find_store(machine, address);
    if (place == TRACKED_STORES)
        place = machine->store_count < TRACKED_STORES ? machine->store_count++ : find_popped(machine);
    if (place == TRACKED_STORES) // what is pushed first is what matters
        return;
    machine->stores[place].address = address;
    machine->stores[place].value = value;
}

// A stack pointer that was computed or loaded gets a base of its own, so that the stack can still be used.
static void rebase_sp(struct machine *machine) {
    struct rule_value sp = machine->registers[ARCH_SP];
    if ((sp.base != RULE_UNKNOWN && !sp.load) || machine->next_base == RULE_UNKNOWN)
        return;
    if (sp.base < ARCH_REGISTER_COUNT) {
        machine->loaded_sp = sp;
        machine->loaded_base = machine->next_base;
    }
    machine->registers[ARCH_SP] = (struct rule_value){.base = machine->next_base++};
}

static void apply(struct machine *machine, const struct arch_effect *effect) {
    struct rule_value *registers = machine->registers;
    struct rule_value operand =
        effect->kind == ARCH_CLOBBER ? unknown : value_plus(registers[effect->base], effect->offset);
    if (effect->kind != ARCH_STORE) {
        registers[effect->reg] = effect->kind == ARCH_LOAD ? machine_load(machine, operand) : operand;
        rebase_sp(machine);
    } else if ((effect->base == ARCH_SP || effect->base == ARCH_FP) && effect->reg != ARCH_NO_REGISTER) {
        store(machine, operand, registers[effect->reg]);
    }
}

void machine_run(struct machine *machine, const struct arch_instruction *instruction) {
    for (unsigned i = 0; i < instruction->effect_count; i++)
        apply(machine, &instruction->effects[i]);
    for (unsigned reg = 0; instruction->flow == ARCH_FLOW_CALL && reg < ARCH_REGISTER_COUNT; reg++) {
        if (!(ARCH_PRESERVED_BY_CALLS >> reg & 1))
            machine->registers[reg] = unknown;
    }
}

// What has a computed base can be found only from the caller's sp, if that has the same.
static struct rule_value from_start(struct rule_value value, struct rule_value caller_sp) {
    if (value.base < ARCH_REGISTER_COUNT)
        return value;
    if (value.base != caller_sp.base || caller_sp.load ||
        ckd_sub(&value.offset, value.offset, caller_sp.offset))
        return unknown;
    value.base = RULE_CALLER_SP;
    return value;
}

bool machine_make_rule(const struct machine *machine, struct rule_value sp, struct rule_value pc,
                       struct rule_value fp, struct rule *rule) {
    *rule = (struct rule){sp, from_start(pc, sp), from_start(fp, sp), unknown};
    if (sp.base >= ARCH_REGISTER_COUNT) {
        bool is_loaded = sp.base != RULE_UNKNOWN && sp.base == machine->loaded_base && !sp.load;
        rule->sp = is_loaded ? value_plus(machine->loaded_sp, sp.offset) : unknown;
    }
    return rule->sp.base != RULE_UNKNOWN && rule->pc.base != RULE_UNKNOWN;
}
