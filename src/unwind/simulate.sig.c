#include "unwind/simulate.h"

#include "base/hash.h"
#include "unwind/machine.h"

enum {
    ATTEMPTS = 8,
    // A compiled method that runs this many instructions without moving sp is not in a prologue, an
    // epilogue, a slow path that saves registers or an intrinsic that borrows stack.
    QUIET_INSTRUCTIONS = 96,
};

struct path {
    const struct simulation *simulation;
    struct machine machine;
    struct rule *rule;
    uintptr_t pc;
    // Branches are at first not taken, which is the usual way out. After a dead end the last one is. Once the
    // path has gone round a loop they are taken at random.
    uint64_t taken, random;
    unsigned branches;
    bool has_looped, is_last_attempt;
    unsigned quiet;
    struct rule_value thrown_at; // what was popped into the exception's register, or else popped last
    bool knows_thrown_at;
};

enum outcome {
    GO_ON,
    DEAD_END,
    LEFT,
    ENTERED
};

static enum outcome leave(struct path *path, struct rule_value sp, struct rule_value pc) {
    return machine_make_rule(&path->machine, sp, pc, path->machine.registers[ARCH_FP], path->rule) ? LEFT
                                                                                                   : DEAD_END;
}

// The code jumps on, with the return address where the call put it.
static enum outcome tail_call(struct path *path, bool is_adapter) {
    const struct rule_value *registers = path->machine.registers;
    // An adapter from the interpreter may use the sender's register for arguments, and its caller needs only
    // fp.
    struct rule_value sender = registers[path->simulation->vm->sender_register],
                      sp = value_plus(registers[ARCH_SP], ARCH_CALL_PUSHES);
    if (is_adapter)
        sp = sender.base != RULE_UNKNOWN && !sender.load ? sender : (struct rule_value){.base = ARCH_SP};
    return leave(path, sp,
                 ARCH_CALL_PUSHES ? machine_load(&path->machine, registers[ARCH_SP])
                                  : registers[ARCH_RETURN_ADDRESS]);
}

// The frame is whole, and ends at `end`.
static bool whole_frame(struct path *path, struct rule_value end, struct rule_value caller_sp) {
    const struct machine *machine = &path->machine;
    struct rule_value pc = machine_load(machine, value_plus(end, ARCH_SLOT_RETURN - ARCH_SLOT_END));
    // A stub that was entered by a jump fills in its own return address, through the fp that it has set up.
    if (path->simulation->goal != GOAL_COMPILED)
        machine_recall(machine, value_plus(machine->registers[ARCH_FP], ARCH_SLOT_RETURN), &pc);
    return machine_make_rule(machine, caller_sp, pc,
                             machine_load(machine, value_plus(end, ARCH_SLOT_SAVED_FP - ARCH_SLOT_END)),
                             path->rule);
}

static enum outcome in_whole_frame(struct path *path) {
    struct rule_value end = value_plus(path->machine.registers[ARCH_SP], path->simulation->blob->frame_bytes);
    return whole_frame(path, end, end) ? LEFT : DEAD_END;
}

static enum outcome in_new_interpreter_frame(struct path *path) {
    const struct rule_value *registers = path->machine.registers;
    return whole_frame(path, value_plus(registers[ARCH_FP], ARCH_SLOT_END),
                       registers[path->simulation->vm->sender_register])
               ? ENTERED
               : DEAD_END;
}

// Where nothing is pushed, the interpreter sets fp above sp, and only a GC barrier sets it to sp.
static bool makes_frame(const struct arch_instruction *instruction) {
    const struct arch_effect *effect = instruction->effects;
    return instruction->effect_count == 1 && effect->kind == ARCH_SET && effect->reg == ARCH_FP &&
           effect->base == ARCH_SP && (ARCH_CALL_PUSHES > 0 || effect->offset > 0);
}

static enum outcome jump_indirectly(struct path *path, const struct arch_instruction *instruction) {
    const struct rule_value *registers = path->machine.registers;
    bool by_register = instruction->flow == ARCH_FLOW_JUMP_REG;
    if (by_register && instruction->reg == ARCH_RETURN_ADDRESS)
        return leave(path, registers[ARCH_SP], registers[ARCH_RETURN_ADDRESS]);
    switch (path->simulation->goal) {
    case GOAL_COMPILED: // a switch
        return in_whole_frame(path);
    case GOAL_EXCEPTION:
        return by_register ? leave(path, registers[ARCH_SP],
                                   ARCH_CALL_PUSHES ? path->thrown_at : registers[ARCH_EXCEPTION_PC])
                           : DEAD_END;
    case GOAL_METHOD_ENTRY:
    case GOAL_INTERPRETER_EXIT: // a return, unless returns use a link register or it is a dispatch
        return by_register && ARCH_CALL_PUSHES > 0
                   ? leave(path, registers[ARCH_SP], registers[instruction->reg])
                   : DEAD_END;
    default:
        return tail_call(path, path->simulation->goal == GOAL_ADAPTER);
    }
}

static bool takes_branch(struct path *path) {
    if (path->has_looped)
        return random_next(&path->random) & 1;
    return path->branches < 64 && (path->taken >> path->branches++ & 1);
}

// Returns false if every way has been tried.
static bool take_another_way(struct path *path) {
    while (path->branches > 0 && (path->taken >> (path->branches - 1) & 1))
        path->taken ^= UINT64_C(1) << --path->branches;
    if (path->branches == 0)
        return path->has_looped;
    path->taken |= UINT64_C(1) << (path->branches - 1);
    return true;
}

// The interpreter, and a stub that has a frame, may jump to a shared handler with the frame still in place.
static bool may_jump_away(const struct path *path) {
    const struct simulation *simulation = path->simulation;
    if (!simulation->blob)
        return simulation->goal == GOAL_STUB;
    return simulation->goal == GOAL_COMPILED || simulation->blob->frame_bytes <= 0 || path->is_last_attempt;
}

static enum outcome follow(struct path *path, const struct arch_instruction *instruction) {
    const struct simulation *simulation = path->simulation;
    enum simulation_goal goal = simulation->goal;
    bool inside = in_range(instruction->target, simulation->code.begin, simulation->code.end);
    switch (instruction->flow) {
    case ARCH_FLOW_NEXT:
        if (goal == GOAL_METHOD_ENTRY && makes_frame(instruction))
            return in_new_interpreter_frame(path);
        return goal == GOAL_COMPILED && path->quiet >= QUIET_INSTRUCTIONS ? in_whole_frame(path) : GO_ON;
    case ARCH_FLOW_CALL:
        if (goal == GOAL_COMPILED && vm_debug_records(simulation->vm, simulation->blob, path->pc).exact)
            return in_whole_frame(path);
        // A stub that throws never returns, but it calls the VM with its frame whole.
        if ((goal == GOAL_VM_CALL || path->is_last_attempt) && simulation->blob &&
            simulation->blob->frame_bytes > 0)
            return in_whole_frame(path);
        return goal == GOAL_INTERPRETER_EXIT ? DEAD_END : GO_ON;
    case ARCH_FLOW_BRANCH:
        if (inside && takes_branch(path))
            path->pc = instruction->target;
        return GO_ON;
    case ARCH_FLOW_JUMP:
        if (!inside)
            return may_jump_away(path) ? tail_call(path, false) : DEAD_END;
        path->has_looped |= instruction->target < path->pc && goal != GOAL_INTERPRETER_EXIT;
        path->pc = instruction->target;
        return GO_ON;
    case ARCH_FLOW_JUMP_REG:
    case ARCH_FLOW_JUMP_MEMORY:
        return jump_indirectly(path, instruction);
    default:
        return goal == GOAL_COMPILED ? in_whole_frame(path) : DEAD_END;
    }
}

static void note_stack_use(struct path *path, const struct arch_instruction *instruction) {
    path->quiet++;
    for (const struct arch_effect *effect = instruction->effects;
         effect < instruction->effects + instruction->effect_count; effect++) {
        if (effect->kind == ARCH_STORE || effect->reg != ARCH_SP)
            continue;
        path->quiet = 0;
        if (effect > instruction->effects && effect[-1].kind == ARCH_LOAD && !path->knows_thrown_at) {
            path->thrown_at = path->machine.registers[effect[-1].reg];
            path->knows_thrown_at = effect[-1].reg == ARCH_EXCEPTION_PC;
        }
    }
}

static enum outcome run(struct path *path, unsigned *budget) {
    enum outcome outcome = GO_ON;
    for (; outcome == GO_ON && *budget > 0 && path->pc < path->simulation->code.end; --*budget) {
        struct arch_instruction instruction;
        arch_decode(path->pc, &instruction);
        path->pc += instruction.length;
        machine_run(&path->machine, &instruction);
        note_stack_use(path, &instruction);
        outcome = follow(path, &instruction);
    }
    return outcome;
}

enum simulation_result simulate(const struct simulation *simulation, uintptr_t pc, struct rule *rule) {
    static const unsigned budgets[] = {
        [GOAL_STUB] = 4096,    [GOAL_ADAPTER] = 1024,    [GOAL_EXCEPTION] = 1024,      [GOAL_VM_CALL] = 1024,
        [GOAL_COMPILED] = 384, [GOAL_METHOD_ENTRY] = 64, [GOAL_INTERPRETER_EXIT] = 12,
    };
    unsigned budget = budgets[simulation->goal],
             attempts = simulation->goal == GOAL_INTERPRETER_EXIT ? 1 : ATTEMPTS;
    struct path path;
    path.simulation = simulation;
    path.rule = rule;
    path.taken = path.random = 0;
    for (unsigned attempt = 1; attempt <= attempts && budget > 0; attempt++) {
        machine_init(&path.machine);
        path.pc = pc;
        path.branches = 0;
        path.has_looped = false;
        path.is_last_attempt = attempt == attempts;
        path.quiet = 0;
        path.knows_thrown_at = false;
        path.thrown_at = path.machine.registers[ARCH_EXCEPTION_PC];
        enum outcome outcome = run(&path, &budget);
        if (outcome == LEFT || outcome == ENTERED)
            return outcome == LEFT ? SIMULATION_LEAVES : SIMULATION_ENTERS;
        if (!take_another_way(&path))
            attempt = MAX(attempt, attempts - 1); // one more, for a jump away
    }
    return SIMULATION_FAILED;
}
