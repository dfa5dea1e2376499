// The table of methods, and for a chosen one its callers, callees and lines.
import { button, byId, make } from "./dom.js";
import { toggled } from "./state.js";
import { refill, tableOf } from "./table.js";
import { tally } from "./tally.js";
import { ratioText, relativeChange } from "./tooltip.js";
import { amount, percent, signed } from "./units.js";

/**
 * @typedef {import("./tally.js").Tallied} Entry
 * @typedef {import("./table.js").Column<Entry>} EntryColumn
 */

const PARTS = /** @type {const} */ (["self", "total"]);

export class Methods {
  /** @param {import("./app.js").App} app */
  constructor(app) {
    this.app = app;
  }

  /** @param {(node: number) => number} keyOf */
  tally(keyOf) {
    const { model, view } = this.app;
    const { frame } = view.rows.forest;
    const remarks = ["[unsplit]", "[running]"].map((name) => model.names.find(name));
    const { quantities } = view;
    const columns = [
      ...quantities.flatMap(({ weights, samples }) => (view.comparison ? [weights, samples] : [weights])),
      ...model.ratios.flatMap(({ top, bottom, topSamples, bottomSamples }) => [
        top,
        bottom ?? top,
        topSamples,
        bottomSamples,
      ]),
    ];
    const { methods } = view.shape;
    return tally(view.rows, [...new Set(columns)], keyOf, (node) => remarks.includes(methods[frame[node]]));
  }

  /**
   * @param {import("./profile.js").Metric} metric
   * @param {"self" | "total"} part
   * @param {string} key
   * @returns {EntryColumn}
   */
  metricColumn({ name, unit, weights }, part, key) {
    const all = this.app.view.rows.total(weights);
    return {
      key: `${part}${key}`,
      title: part,
      above: name,
      rank: (entry) => entry[part](weights),
      show: (entry) => [
        amount(entry[part](weights), unit),
        weights === this.app.view.width.weights ? make("small", percent(entry[part](weights), all)) : "",
      ],
      bar: (entry) => entry[part](weights) / all,
    };
  }

  /**
   * @param {import("./measures.js").Comparison} comparison
   * @param {"self" | "total"} part
   * @returns {EntryColumn[]}
   */
  changeColumns(comparison, part) {
    const { state, view } = this.app;
    const { unit, weights } = comparison.after;
    /** @param {number} weight */
    const text = (weight) =>
      state.scale === "shares" ? percent(weight, view.rows.total(weights)) : amount(weight, unit);
    /** @type {EntryColumn[]} */
    const sides = (part === "self" ? [comparison.before, comparison.after] : []).map((side) => ({
      key: side.name,
      title: side.name,
      above: part,
      rank: (entry) => entry[part](side.weights),
      show: (entry) => [text(entry[part](side.weights))],
    }));
    /** @param {Entry} entry */
    const show = (entry) => {
      const reading = comparison.read(entry[part]);
      const whole = comparison.read(entry.total);
      const tone = reading.isUncertain ? "faint" : reading.change > 0 ? "more" : "less";
      const isPartial = !(reading.before && reading.after) && whole.before && whole.after;
      return [
        make(`span.${tone}`, signed(text(reading.change))),
        make("small", isPartial ? "" : relativeChange(reading)),
      ];
    };
    return [
      ...sides,
      {
        key: `${part}${view.index}`,
        title: "change",
        above: part,
        rank: (entry) => Math.abs(comparison.read(entry[part]).change),
        show,
      },
    ];
  }

  /**
   * @param {readonly ("self" | "total")[]} parts
   * @param {boolean} ofAll and not only of the width's metric
   * @returns {EntryColumn[]}
   */
  figures(parts, ofAll) {
    const { model, view } = this.app;
    const { comparison, index, rows } = view;
    if (comparison) return parts.flatMap((part) => this.changeColumns(comparison, part));
    if (!ofAll)
      return parts.map((part) => ({ ...this.metricColumn(view.width, part, `${index}`), above: undefined }));
    return [
      ...model.metrics.flatMap((metric, i) => parts.map((part) => this.metricColumn(metric, part, `${i}`))),
      ...model.ratios.flatMap((ratio, i) =>
        parts.map((part) => {
          /** @param {Entry} entry */
          const read = (entry) => ratio.read(entry[part], rows.total);
          /** @type {EntryColumn} */
          const column = {
            key: `ratio${i}${part}`,
            title: part,
            above: ratio.name,
            rank: (entry) => (read(entry).isUncertain ? -1 : read(entry).value || 0),
            show: (entry) => [make(read(entry).isUncertain ? "span.faint" : "span", ratioText(read(entry)))],
          };
          return column;
        }),
      ),
    ];
  }

  /**
   * @param {string} title
   * @returns {EntryColumn}
   */
  nameColumn(title) {
    const { all } = this.app.model.names;
    /** @param {Entry} entry */
    const show = ({ key }) => {
      const name = make(
        "span.name",
        key ? all[key].short : "the start of a stack",
        make("small", all[key].home),
      );
      name.title = all[key].text;
      return [name];
    };
    return { key: "name", title, rank: ({ key }) => all[key].short.toLowerCase(), show };
  }

  /** @param {Entry} entry */
  choose = ({ key }) =>
    this.app.change({ method: key === this.chosen() ? "" : this.app.model.names.all[key].collapsed });

  chosen() {
    return this.app.model.names.find(this.app.state.method);
  }

  list() {
    const { model, view, state } = this.app;
    const { frame } = view.rows.forest;
    const { methods } = view.shape;
    const { fits } = view;
    const all = model.step("methods", [view.rows, methods, view.comparison], () =>
      this.tally((node) => methods[frame[node]]),
    );
    return tableOf({
      columns: [this.nameColumn("method"), ...this.figures(PARTS, true)],
      items: fits ? all.filter(({ key }) => fits(model.names.all[key])) : all,
      sort: state.sort || `self${view.index}`,
      most: 100,
      resort: (sort) => this.app.change({ sort }, true),
      choose: this.choose,
      isChosen: ({ key }) => key === this.chosen(),
    });
  }

  /** @param {number} method */
  details(method) {
    const { model, view, state } = this.app;
    const { frame, parent } = view.rows.forest;
    const { methods } = view.shape;
    const { line } = model.profile.frames;
    const { collapsed, text } = model.names.all[method];
    const callers = this.tally((node) =>
      methods[frame[node]] === method ? methods[frame[parent[node]]] : -1,
    );
    const callees = this.tally((node) =>
      methods[frame[parent[node]]] === method ? methods[frame[node]] : -1,
    );
    const hasLines = !model.names.methods.some((own, at) => methods[at] === method && own !== method);
    const lines = hasLines
      ? this.tally((node) => (methods[frame[node]] === method ? line[frame[node]] : -1))
      : [];
    const common = { sort: `total${view.index}`, most: 6 };
    /** @type {EntryColumn} */
    const lineColumn = {
      key: "line",
      title: "hottest lines",
      rank: ({ key }) => key,
      show: ({ key }) => [key ? `line ${key - 1}` : "no line"],
    };
    const tables = [
      {
        id: "lines",
        items: lines.some(({ key }) => key) ? lines : [],
        columns: [lineColumn, ...this.figures(PARTS, false)],
      },
      {
        id: "callers",
        items: callers,
        columns: [this.nameColumn("called by"), ...this.figures(["total"], false)],
        choose: this.choose,
      },
      {
        id: "callees",
        items: callees,
        columns: [this.nameColumn("calls"), ...this.figures(["total"], false)],
        choose: this.choose,
      },
    ];
    const head = make(
      "header",
      make("h2", text),
      button(
        "button",
        "Focus",
        () => this.app.change({ focus: collapsed, zoom: "" }),
        "Show only what it calls, from all its callers",
      ),
      button(
        "button",
        "Hide",
        () => this.app.change({ hide: toggled(state.hide, collapsed), method: "" }),
        "Take it out of every stack",
      ),
      button("button", "✕", () => this.app.change({ method: "" }), "Close"),
    );
    return [
      head,
      ...tables
        .filter(({ items }) => items.length)
        .map((table) => Object.assign(tableOf({ ...common, ...table }), { id: table.id })),
    ];
  }

  show() {
    const { model, view, state } = this.app;
    const method = this.chosen();
    const inputs = [view.rows, view.shape, view.comparison, view.index, method];
    model.step("method table", [...inputs, view.fits, state.sort], () =>
      refill(byId("methods"), [this.list()]),
    );
    model.step("method details", inputs, () =>
      refill(byId("details"), method > 0 ? this.details(method) : []),
    );
  }
}
