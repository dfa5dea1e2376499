// A prefix tree of label paths, at four bytes a node. All zero is an empty tree.
//
// The new end of a path is stored as one run of cells, after a cell that names the run's parent. Inside a
// run a node's child is simply the next cell, so only the points where paths part need the hash index.
// A node is the position of its cell. Labels are 1 to TREE_RUN - 1.
#pragma once

#include "base/index.h"
#include "base/vec.h"

#define TREE_ROOT UINT32_C(0)
#define TREE_RUN UINT32_C(0x80000000) // marks the cell before a run; the other bits are the parent

struct tree {
    VEC(uint32_t) cells;
    struct index runs;
};

// Follows the path from the root as far as it exists. Returns how many labels that took.
size_t tree_match(const struct tree *tree, const uint32_t *path, size_t length, uint32_t *node);

// Adds the rest of a path below the node where tree_match() stopped, and moves node to its end.
[[nodiscard]] bool tree_extend(struct tree *tree, const uint32_t *rest, size_t length, uint32_t *node);

static inline uint32_t tree_label(const struct tree *tree, uint32_t node) {
    return tree->cells.items[node];
}

static inline uint32_t tree_parent(const struct tree *tree, uint32_t node) {
    uint32_t before = tree->cells.items[node - 1];
    return before & TREE_RUN ? before & ~TREE_RUN : node - 1;
}

static inline size_t tree_bytes(const struct tree *tree) {
    return vec_bytes(&tree->cells) + index_bytes(&tree->runs);
}

void tree_deinit(struct tree *tree);
