// Which names a search finds, which stacks have one, and the way from match to match.

/** @param {string} text */
const folded = (text) => text.toLowerCase().replaceAll("/", ".");

/**
 * Letter case does not count, and a name may be spelt with dots or with slashes.
 * @param {string} text
 * @param {string} isRegex
 * @returns {((name: import("./names.js").Name) => boolean) | null} null if it is no regular expression
 */
export function matcherFor(text, isRegex) {
  const wanted = folded(text.trim());
  if (!isRegex) return (name) => folded(name.collapsed).includes(wanted);
  try {
    const pattern = new RegExp(text, "i");
    return (name) => pattern.test(name.text) || pattern.test(name.collapsed);
  } catch {
    return null;
  }
}

export class Matches {
  /**
   * @param {import("./tree.js").Tree} tree
   * @param {(name: import("./names.js").Name) => boolean} fits
   */
  constructor(tree, fits) {
    this.tree = tree;
    const { rows, labels, names, weights } = tree;
    /** For each name. */
    const found = (this.found = new Uint8Array(names.all.length));
    for (let name = 1; name < found.length; name++) found[name] = +fits(names.all[name]);
    const { frame, end, count, rowNodes } = rows.forest;
    const isFound = Uint8Array.from(labels, (name) => found[name]);
    const isBelow = new Uint8Array(count);
    for (let node = 1; node < count; node++) {
      if (!isFound[frame[node]]) continue;
      const last = end[node] - 1;
      if (last - node > 16) isBelow.fill(1, node, last + 1);
      else for (let below = node; below <= last; below++) isBelow[below] = 1;
      node = last;
    }
    /** The weight of each row whose stack has a match. */
    this.weights = new Float64Array(weights.length);
    for (let row = 0; row < weights.length; row++)
      if (rowNodes[row] > 0 && isBelow[rowNodes[row]]) this.weights[row] = weights[row];
    for (const { name, parts, isFrame } of tree.children(tree.root)) {
      if (!isFrame && found[name])
        for (const row of rows.rows.subarray(parts[1], parts[2])) this.weights[row] = weights[row];
    }
    /** @type {import("./tree.js").Branch[]} the outermost matches so far, heaviest first */
    this.visited = [];
    this.place = -1;
    /** What may hold more, with the most matched weight last. */
    this.waiting = [{ branch: tree.root, weight: 0 }];
  }

  /**
   * Moves by a step, and returns the match there. It stops at both ends.
   * @param {number} step
   * @returns {import("./tree.js").Branch | undefined}
   */
  move(step) {
    const { tree, waiting, visited } = this;
    for (let next; visited.length <= this.place + step && (next = waiting.pop());) {
      if (this.found[next.branch.name]) {
        visited.push(next.branch);
        continue;
      }
      for (const branch of tree.children(next.branch)) {
        const weight = tree.total(branch)(this.weights);
        if (weight > 0) waiting.push({ branch, weight });
      }
      waiting.sort((a, b) => a.weight - b.weight);
    }
    this.place = Math.max(0, Math.min(this.place + step, visited.length - 1));
    return visited[this.place];
  }
}
