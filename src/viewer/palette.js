// The colours of frames, in a light page and in a dark one.

/** In the order of `enum frame_kind`. */
export const KINDS = [
  { name: "interpreted", hue: 72, saturation: 52 },
  { name: "C1", hue: 104, saturation: 44 },
  { name: "C2", hue: 146, saturation: 44 },
  { name: "inlined", hue: 180, saturation: 44 },
  { name: "JNI", hue: 210, saturation: 62 },
  { name: "being compiled", hue: 254, saturation: 52 },
  { name: "Java", hue: 146, saturation: 44 },
  { name: "native", hue: 4, saturation: 74 },
  { name: "JVM", hue: 46, saturation: 80 },
  { name: "kernel", hue: 25, saturation: 92 },
  { name: "class", hue: 296, saturation: 46 },
  { name: "other", hue: 220, saturation: 10 },
];

export class Palette {
  /** @param {boolean} isDark */
  constructor(isDark) {
    this.isDark = isDark;
    this.ink = isDark ? "#f2f4f7" : "#14181f";
    this.faintInk = isDark ? "#7f8794" : "#7a818d";
    this.unmatched = isDark ? "#272b33" : "#e9ebef";
    this.chosen = isDark ? "#7ea6ff" : "#3563d6";
    this.chosenInk = isDark ? "#14181f" : "#ffffff";
    this.kinds = KINDS.map(({ hue, saturation }) =>
      [0, 1, 2, 3].map((shade) =>
        isDark
          ? `hsl(${hue},${saturation * 0.72}%,${31 + 1.6 * shade}%)`
          : `hsl(${hue},${saturation}%,${71 + 2 * shade}%)`,
      ),
    );
  }

  /**
   * @param {number} kind
   * @param {number} shade any number: it tells neighbours apart
   */
  ofKind(kind, shade) {
    return this.kinds[kind][shade & 3];
  }

  /** @param {number} heat as in a Tint */
  ofHeat(heat) {
    const [cold, middle, hot, removed, added] = this.isDark
      ? [
          [36, 104, 190],
          [72, 75, 82],
          [200, 72, 36],
          [14, 128, 128],
          [172, 44, 132],
        ]
      : [
          [88, 156, 232],
          [226, 224, 220],
          [244, 116, 72],
          [72, 200, 190],
          [236, 124, 200],
        ];
    if (Math.abs(heat) === Infinity) return `rgb(${heat > 0 ? added : removed})`;
    const share = Math.abs(heat || 0) ** 0.8;
    return `rgb(${middle.map((value, i) => Math.round(value + share * ((heat > 0 ? hot : cold)[i] - value)))})`;
  }
}
