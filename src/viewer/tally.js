// Self and total by method, by caller, by callee or by line.

/** @typedef {{key: number, self: import("./selection.js").SumOf, total: import("./selection.js").SumOf}} Tallied */

/**
 * A stack counts once in a key's total, however often the key is in it.
 * @param {import("./selection.js").Rows} rows not grouped
 * @param {Float64Array[]} columns all that will be asked for
 * @param {(node: number) => number} keyOf negative for none
 * @param {(node: number) => boolean} isOwn whether what ends in the node is its parent's own
 * @returns {Tallied[]}
 */
export function tally(rows, columns, keyOf, isOwn) {
  const { end, parent, count } = rows.forest;
  const prefixes = columns.map((column) => rows.sums(column));
  const width = columns.length;
  /** @type {number[]} by key: where its numbers are, plus one */
  const places = [];
  /** @type {number[]} for each key: the end of the last node counted, the selfs and the totals */
  const numbers = [];
  /** @type {Tallied[]} */
  const found = [];
  /** @param {number} key */
  const placeOf = (key) => {
    if (places[key]) return places[key];
    const at = (places[key] = numbers.push(0));
    for (let i = 0; i < 2 * width; i++) numbers.push(0);
    found.push({
      key,
      self: (column) => numbers[at + columns.indexOf(column)],
      total: (column) => numbers[at + width + columns.indexOf(column)],
    });
    return at;
  };
  /**
   * @param {number} at
   * @param {number} begin
   * @param {number} last
   */
  const add = (at, begin, last) => {
    for (let i = 0; i < width; i++) numbers[at + i] += prefixes[i][last] - prefixes[i][begin];
  };
  for (let node = 1, row = rows.seek(1, 0, rows.count); node < count && row < rows.count; node++) {
    if (rows.nodes[row] >= end[node]) {
      node = end[node] - 1;
      continue;
    }
    const key = keyOf(node);
    if (key >= 0 && node >= numbers[placeOf(key) - 1]) {
      numbers[places[key] - 1] = end[node];
      add(places[key] + width, row, rows.seek(end[node], row, rows.count));
    }
    if (rows.nodes[row] !== node) continue;
    let own = node;
    while (parent[own] && isOwn(own)) own = parent[own];
    const owner = own === node ? key : keyOf(own);
    const next = rows.seek(node + 1, row, rows.count);
    if (owner >= 0) add(placeOf(owner), row, next);
    row = next;
  }
  return found;
}
