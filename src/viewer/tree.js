// The tree that is drawn: stacks merged where their names are equal, from the root or from their ends.
//
// It grows only where somebody looks, so its cost follows the window and not the profile.
import { MARKER } from "./names.js";

export class Branch {
  depth = 0;

  /**
   * @param {Branch | null} parent
   * @param {number} name
   * @param {boolean} isFrame it is neither the root nor a group
   */
  constructor(parent, name, isFrame) {
    this.parent = parent;
    this.name = name;
    this.isFrame = isFrame;
    if (parent) this.depth = parent.depth + 1;
    /** @type {number[]} in threes: a node of the forest, and the range of the rows that pass it here */
    this.parts = [];
    this.weight = 0;
    /** @type {Branch[] | null} */
    this.children = null;
    this.mainKind = -1;
  }

  /** From the root to here. */
  path() {
    const path = [];
    for (let /** @type {Branch | null} */ branch = this; branch; branch = branch.parent) path.push(branch);
    return path.reverse();
  }
}

export class Tree {
  /**
   * @param {import("./names.js").Names} names
   * @param {Int32Array} labels the name of each frame
   * @param {import("./selection.js").Rows} rows
   * @param {Float64Array} weights of each row
   * @param {boolean} isBottomUp
   */
  constructor(names, labels, rows, weights, isBottomUp) {
    this.names = names;
    this.labels = labels;
    this.rows = rows;
    this.weights = weights;
    this.sums = rows.sums(weights);
    this.isBottomUp = isBottomUp;
    /** @type {(Branch | undefined)[]} by name, among the children that are being made */
    this.made = new Array(names.all.length);
    this.root = new Branch(null, 0, false);
    this.give(this.root, 0, 0, rows.count);
    if (!rows.groups) return;
    const groups = rows.groups
      .filter(({ begin, end }) => begin < end)
      .map(({ value, begin, end }) =>
        this.give(new Branch(this.root, names.plain(value, `[${value}]`), false), 0, begin, end),
      );
    this.adopt(this.root, groups);
  }

  /**
   * @param {Branch} branch
   * @param {number} node
   * @param {number} begin
   * @param {number} end
   */
  give(branch, node, begin, end) {
    branch.parts.push(node, begin, end);
    branch.weight += this.sums[end] - this.sums[begin];
    return branch;
  }

  /**
   * @param {Branch} branch
   * @param {Branch[]} children
   */
  adopt(branch, children) {
    const { all } = this.names;
    return (branch.children = children
      .filter((child) => child.weight > 0)
      .sort((a, b) => (all[a.name].text < all[b.name].text ? -1 : 1)));
  }

  /**
   * In the order of their names.
   * @param {Branch} branch
   */
  children(branch) {
    if (branch.children) return branch.children;
    const { rows, made, labels } = this;
    const { parent, frame, end: ends } = rows.forest;
    /** @type {Branch[]} */
    const children = [];
    /**
     * @param {number} node
     * @param {number} begin
     * @param {number} end
     */
    const add = (node, begin, end) => {
      if (node === 0) return;
      const name = labels[frame[node]];
      this.give(
        made[name] ?? (made[name] = children[children.length] = new Branch(branch, name, true)),
        node,
        begin,
        end,
      );
    };
    for (let { parts } = branch, i = 0; i < parts.length; i += 3) {
      const node = parts[i];
      const end = parts[i + 2];
      if (this.isBottomUp && branch.isFrame) {
        add(parent[node], parts[i + 1], end);
        continue;
      }
      for (let at = rows.seek(node + 1, parts[i + 1], end), child = node + 1; at < end;) {
        if (this.isBottomUp) child = rows.nodes[at];
        else while (ends[child] <= rows.nodes[at]) child = ends[child];
        add(child, at, (at = rows.seek(this.isBottomUp ? child + 1 : ends[child], at, end)));
      }
    }
    for (const child of children) made[child.name] = undefined;
    return this.adopt(branch, children);
  }

  /**
   * @param {Branch} branch
   * @returns {import("./selection.js").SumOf}
   */
  total({ parts }) {
    return (column) => {
      const sums = this.rows.sums(column);
      let sum = 0;
      for (let i = 0; i < parts.length; i += 3) sum += sums[parts[i + 2]] - sums[parts[i + 1]];
      return sum;
    };
  }

  /**
   * Of the stacks that end in it.
   * @param {Branch} branch
   * @returns {import("./selection.js").SumOf}
   */
  self(branch) {
    const own = new Branch(null, 0, true);
    for (let { parts } = branch, i = 0; branch.isFrame && i < parts.length; i += 3)
      own.parts.push(0, parts[i + 1], this.rows.seek(parts[i] + 1, parts[i + 1], parts[i + 2]));
    return this.total(own);
  }

  /**
   * Its weight as each kind of frame.
   * @param {Branch} branch
   */
  kinds({ parts, isFrame }) {
    const weights = new Array(MARKER + 1).fill(0);
    const { frame } = this.rows.forest;
    const { kind } = this.names.profile.frames;
    for (let i = 0; i < parts.length; i += 3)
      weights[isFrame ? kind[frame[parts[i]]] : MARKER] += this.sums[parts[i + 2]] - this.sums[parts[i + 1]];
    return weights;
  }

  /** @param {Branch} branch */
  mainKind(branch) {
    if (branch.mainKind < 0) {
      const weights = this.kinds(branch);
      branch.mainKind = weights.indexOf(Math.max(...weights));
    }
    return branch.mainKind;
  }

  /**
   * One of the frames that it stands for, or 0.
   * @param {Branch} branch
   */
  frameOf(branch) {
    return this.rows.forest.frame[branch.parts[0]];
  }

  /**
   * A short word for each name on the way to it, which holds in any profile that has those names.
   * @param {Branch} branch
   */
  address(branch) {
    return branch
      .path()
      .slice(1)
      .map((step) => this.digest(step))
      .join(".");
  }

  /** @param {Branch} branch */
  digest(branch) {
    const { collapsed } = this.names.all[branch.name];
    let hash = 0;
    for (let i = 0; i < collapsed.length; i++)
      hash = Math.imul(hash ^ collapsed.charCodeAt(i), 0x9e3779b1) ^ (hash >>> 15);
    return (hash >>> 1).toString(36);
  }

  /**
   * As much of an address as there is here.
   * @param {string} address
   */
  follow(address) {
    let branch = this.root;
    for (const word of address ? address.split(".") : []) {
      const child = this.children(branch).find((other) => this.digest(other) === word);
      if (!child) break;
      branch = child;
    }
    return branch;
  }
}
