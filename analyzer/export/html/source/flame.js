// The flame graph, with the outermost frames on top. Each frame is a button.

const FRAME_HEIGHT = 23;

class Flame {
  /**
   * @param {Graph[]} graphs
   * @param {Graph} first
   */
  constructor(graphs, first) {
    this.graph = first;
    this.zoomed = first.sheet.root;
    /** @type {Map<Row, number>} */
    this.widths = new Map();
    /** @type {Map<Row, HTMLElement>} */
    this.buttons = new Map();
    this.largestChange = 0;

    const choice = element("select", { "aria-label": "Measure" }, ...graphs.map((graph) =>
      element("option", { title: graph.sheet.columns[graph.width].meaning }, graph.label)));
    choice.selectedIndex = graphs.indexOf(first);
    choice.addEventListener("change", () => this.choose(graphs[choice.selectedIndex]));
    this.search = element("input", { type: "search", placeholder: "Search  /", "aria-label": "Search" });
    this.search.addEventListener("input", () => this.draw());
    this.reset = button("Zoom out", () => this.zoom(this.graph.sheet.root));
    this.frames = element("div", { class: "frames" });
    this.found = element("span", { class: "faint", role: "status", id: "found" });
    this.remark = element("p", { class: "remark" });
    addSection("flame", "Flame graph", this.found, choice, this.search, this.reset).append(
      element("div", { class: "card" }, element("div", { class: "flame" }, this.frames), this.remark));
    this.frames.addEventListener("pointerleave", hideTip);
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target === this.search || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.search.focus();
    });
    this.choose(first);
    onResize(this.frames, () => this.draw());
  }

  /** @param {Row} row */
  width(row) {
    return this.widths.get(row) ?? 0;
  }

  /**
   * Others count the time of those that overlap, so they are drawn only where nothing else is.
   * @param {Row} row
   */
  childrenOf(row) {
    const isTime = this.graph.sheet.columns[this.graph.width].name === "total";
    const apart = row.children.filter((child) => !isTime || !child.overlaps || row.overlaps);
    return apart.length > 0 || row.parent !== null ? apart : row.children;
  }

  /** @param {Graph} graph */
  choose(graph) {
    const { root, rows, remark } = graph.sheet;
    if (graph.sheet !== this.graph.sheet) this.zoomed = root;
    this.graph = graph;
    this.widths.clear();
    // Children that ran in parallel may be wider together than their parent's figure.
    for (const row of [root, ...rows].reverse()) {
      let inside = 0;
      for (const child of this.childrenOf(row)) {
        if (child.isRest) this.widths.set(child, child.figures[graph.width] ?? 0);
        inside += this.width(child);
      }
      this.widths.set(row, Math.max(row === root ? 0 : row.figures[graph.width] ?? 0, inside));
    }
    if (this.width(this.zoomed) <= 0) this.zoomed = root;
    this.largestChange = rows.reduce((most, row) => Math.max(most, Math.abs(this.change(row))), 0);
    const { meaning, name } = graph.sheet.columns[graph.width];
    const omits = name === "total" && this.childrenOf(root).length < root.children.length;
    this.remark.textContent = [
      graph.old >= 0 ? "Width is the new figure. Red grew and blue shrank; what is gone is in the tables."
        : `Width is ${meaning}.`,
      "Click or Enter zooms, arrows move, Escape zooms out.",
      omits ? "Requests and side tracks, which overlap these, are in the pass tree." : "", remark,
    ].filter(Boolean).join(" ");
    this.draw();
  }

  /** @param {Row} row */
  change(row) {
    const { old, width } = this.graph;
    return old < 0 || row.isRest ? 0 : (row.figures[width] ?? 0) - (row.figures[old] ?? 0);
  }

  /** @param {Row} row */
  colour(row) {
    const { old, sheet, width } = this.graph;
    if (old >= 0) {
      const strength = Math.round(100 * Math.min(Math.abs(this.change(row)) / (this.largestChange || 1), 1) ** 0.6);
      const hue = this.change(row) > 0 ? 25 : 250;
      return `color-mix(in oklab, oklch(var(--change-light) 0.16 ${hue}) ${strength}%, var(--plain-frame))`;
    }
    if (row.isRest || row.parent === null) return "var(--plain-frame)";
    const { unit, name } = sheet.columns[width];
    const firstHue = name === "wait" ? 215 : unit === "ns" || name === "samples" ? 32 : 140;
    return colourOf(row.name, firstHue, 62, "var(--frame-light)", "var(--frame-chroma)");
  }

  /** @param {Row} row */
  facts(row) {
    const { sheet, width, self, old } = this.graph;
    const { unit, whole } = sheet.columns[width];
    const figure = row.figures[width];
    return [
      `${readable(unit, figure)}, ${share(figure, whole)} of all`,
      self >= 0 && row.parent && !row.isRest ? `${readable(unit, row.figures[self])} itself` : "",
      old >= 0 && !row.isRest ? `${signed(unit, this.change(row))} (${ratio(row.figures[old] ?? 0, figure ?? 0)})` : "",
    ];
  }

  /** @param {Row} row */
  matches(row) {
    const wanted = this.search.value.toLowerCase();
    return wanted !== "" && row.parent !== null && !row.isRest && row.name.toLowerCase().includes(wanted);
  }

  /**
   * @param {Row} row
   * @param {number} depth
   * @param {number} left as a part of the graph's width, like `size`
   * @param {number} size
   * @param {number} pixels
   */
  addFrame(row, depth, left, size, pixels) {
    const { sheet, width, old } = this.graph;
    const { unit } = sheet.columns[width];
    const frame = button(pixels > 24 ? row.name : "", () => this.zoom(row, true), {
      class: this.matches(row) ? "frame match" : "frame",
      tabindex: row === this.zoomed ? "0" : "-1",
      "aria-label": row.name,
    });
    if (pixels > 7 * row.name.length + 80)
      frame.append(element("small", {}, old >= 0 ? signed(unit, this.change(row)) : readable(unit, row.figures[width])));
    Object.assign(frame.style, { top: `${depth * FRAME_HEIGHT}px`, left: `${100 * left}%`, width: `${100 * size}%` });
    frame.classList.toggle("quiet", old >= 0 || row.isRest || row.parent === null);
    frame.style.setProperty("--colour", this.colour(row));
    frame.addEventListener("pointermove", (event) => showTip(row.name, this.facts(row), event.clientX, event.clientY));
    frame.addEventListener("focus", () => {
      const box = frame.getBoundingClientRect();
      showTip(row.name, this.facts(row), box.left, box.bottom - 12);
    });
    frame.addEventListener("blur", hideTip);
    frame.addEventListener("keydown", (event) => this.onKey(event, row));
    this.buttons.set(row, frame);
    return frame;
  }

  /** @param {Row} row */
  widestFirst(row) {
    return [...this.childrenOf(row)].sort((a, b) => Number(a.isRest) - Number(b.isRest) || this.width(b) - this.width(a));
  }

  draw() {
    const pixels = this.frames.clientWidth;
    const whole = this.width(this.zoomed) || 1;
    const drawn = document.createDocumentFragment();
    this.buttons.clear();
    const above = [];
    for (let row = this.zoomed.parent; row; row = row.parent) above.unshift(row);
    above.forEach((row, depth) => drawn.appendChild(this.addFrame(row, depth, 0, 1, pixels)).classList.add("above"));
    let deepest = 0;
    const waiting = [{ row: this.zoomed, depth: above.length, left: 0 }];
    for (const { row, depth, left } of waiting) {
      const size = this.width(row) / whole;
      drawn.append(this.addFrame(row, depth, left, size, size * pixels));
      deepest = depth;
      let at = left;
      for (const child of this.widestFirst(row)) {
        if ((this.width(child) / whole) * pixels >= 1.5) waiting.push({ row: child, depth: depth + 1, left: at });
        at += this.width(child) / whole;
      }
    }
    this.frames.replaceChildren(drawn);
    this.frames.style.height = `${(deepest + 1) * FRAME_HEIGHT}px`;
    this.frames.classList.toggle("searching", this.search.value !== "");
    this.reset.disabled = above.length === 0;
    this.tellFound();
  }

  /** A match inside another counts once, and so do those too narrow to draw. */
  tellFound() {
    const { sheet, width } = this.graph;
    let sum = 0;
    const waiting = this.search.value === "" ? [] : [sheet.root];
    for (const row of waiting)
      if (this.matches(row)) sum += row.figures[width] ?? 0;
      else for (const child of this.childrenOf(row)) waiting.push(child);
    const { unit, whole } = sheet.columns[width];
    this.found.textContent = this.search.value === "" ? ""
      : sum > 0 ? `${readable(unit, sum)} match, ${share(sum, whole)}` : "no match";
  }

  /**
   * @param {Row} row
   * @param {boolean} focuses
   */
  zoom(row, focuses = false) {
    this.zoomed = row;
    this.draw();
    if (focuses) this.buttons.get(row)?.focus();
  }

  /**
   * @param {KeyboardEvent} event
   * @param {Row} row
   */
  onKey(event, row) {
    /** @param {Row | null} parent */
    const drawnUnder = (parent) => (parent ? this.widestFirst(parent).filter((each) => this.buttons.has(each)) : []);
    const siblings = drawnUnder(row.parent);
    /** @type {Record<string, Row | null | undefined>} */
    const moves = {
      ArrowUp: row.parent,
      ArrowDown: drawnUnder(row)[0],
      ArrowLeft: siblings[siblings.indexOf(row) - 1],
      ArrowRight: siblings[siblings.indexOf(row) + 1],
    };
    if (event.key === "Escape") this.zoom(this.graph.sheet.root, true);
    if (!(event.key in moves) || event.altKey) return;
    event.preventDefault();
    this.buttons.get(moves[event.key] ?? row)?.focus();
  }
}
