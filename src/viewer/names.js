// The names in the graph, each with a number. Frames of one method share a name, whatever their line or tier.

/** As in `enum frame_kind`. */
export const FIRST_NOT_JAVA = 7;
const KERNEL = 9;
const CLASS = 10;
export const MARKER = 11;

/**
 * @typedef {object} Name
 * @property {string} text as it is shown
 * @property {string} collapsed as collapsed stacks have it
 * @property {string} home its package or library, if it has one
 * @property {string} short without its package
 * @property {string} shortest without its class
 */

export class Names {
  /** @param {import("./profile.js").Profile} profile */
  constructor(profile) {
    this.profile = profile;
    /** @type {Name[]} */
    this.all = [];
    /** @type {Map<string, number>} */
    this.numbers = new Map();
    this.plain("all", "");
    const { kind, function: functions } = profile.frames;
    const known = new Int32Array(profile.functions.name.length * 5);
    /** The name of each frame. */
    this.methods = kind.map((_, frame) => {
      const at =
        functions[frame] * 5 + (kind[frame] < FIRST_NOT_JAVA ? 0 : Math.max(1, kind[frame] - FIRST_NOT_JAVA));
      return frame && (known[at] ||= this.ofFrame(frame));
    });
  }

  /** @param {Name} name */
  add(name) {
    let number = this.numbers.get(name.collapsed);
    if (number === undefined) this.numbers.set(name.collapsed, (number = this.all.push(name) - 1));
    return number;
  }

  /**
   * @param {string} text
   * @param {string} collapsed
   */
  plain(text, collapsed, home = "") {
    return this.add({ text, collapsed, home, short: text, shortest: text });
  }

  /** @param {number} frame */
  ofFrame(frame) {
    const { strings, functions, frames } = this.profile;
    const kind = frames.kind[frame];
    const owner = strings[functions.owner[frames.function[frame]]];
    const name = strings[functions.name[frames.function[frame]]] || "[unknown]";
    if (kind === MARKER) return this.plain(`[${name}]`, `[${name}]`);
    if (kind === KERNEL) return this.plain(name, `${name}_[k]`, "kernel");
    if (kind === CLASS) {
      const [text, end] = [name.replaceAll("/", "."), name.lastIndexOf("/")];
      const short = name.slice(end + 1);
      return this.add({
        text,
        collapsed: name,
        home: text.slice(0, Math.max(end, 0)),
        short,
        shortest: short,
      });
    }
    if (kind >= FIRST_NOT_JAVA || !owner) {
      const shortest = name.slice(name.lastIndexOf("::") + 1).replace(/^:/, "");
      return this.add({ text: name, collapsed: name, home: owner, short: name, shortest });
    }
    const dotted = owner.replaceAll("/", ".");
    // The address in a lambda's name is no class.
    const end = dotted.lastIndexOf(".", dotted.includes("$") ? dotted.indexOf("$") : Infinity);
    const [home, short] = [dotted.slice(0, Math.max(end, 0)), `${dotted.slice(end + 1)}.${name}`];
    return this.add({
      text: `${dotted}.${name}`,
      collapsed: `${owner}.${name}`,
      home,
      short,
      shortest: name,
    });
  }

  /**
   * @param {number} method
   * @param {number} line
   */
  withLine(method, line) {
    const { text, collapsed, home, short, shortest } = this.all[method];
    const end = `:${line}`;
    return this.add({
      text: text + end,
      collapsed: collapsed + end,
      home,
      short: short + end,
      shortest: shortest + end,
    });
  }

  /**
   * What stands for all of a package or library.
   * @param {string} home
   */
  folded(home) {
    const text = home === "kernel" || home.includes(".so") ? `${home} …` : `${home}.*`;
    return this.plain(text, `[${home}]`);
  }

  /**
   * The number of a name as collapsed stacks have it, or -1.
   * @param {string} collapsed
   */
  find(collapsed) {
    return (collapsed && this.numbers.get(collapsed)) || -1;
  }
}
