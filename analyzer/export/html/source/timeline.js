// The lanes of spans against time, on a canvas under a ruler.

const SPAN_HEIGHT = 17;
const THIN_HEIGHT = 5;
const LABEL_HEIGHT = 19;
const RULER_HEIGHT = 20;

class Timeline {
  /** @param {Lane[]} lanes */
  constructor(lanes) {
    this.start = page.range[0];
    this.end = page.range[1];
    this.width = 0;
    this.height = 0;
    this.lanes = lanes.map((lane, i) => {
      const names = [...new Set(lane.words)].map(text).filter(Boolean);
      // The lanes of one process's requests share a label.
      const label = String(lane.words) === String(lanes[i - 1]?.words) ? "" : names.join("  ·  ");
      const rows = new Set(lane.items.map(([row]) => row));
      /** @type {Map<number, number>} */
      const tops = new Map();
      const top = this.height;
      this.height += label ? LABEL_HEIGHT : 0;
      for (const row of [...rows].sort((a, b) => a - b)) {
        tops.set(row, this.height);
        this.height += row < 0 ? THIN_HEIGHT : SPAN_HEIGHT;
      }
      this.height += 2;
      return { ...lane, label, top, tops, bottom: this.height };
    });
    this.ruler = element("canvas", { class: "ruler", "aria-hidden": "true" });
    this.canvas = element("canvas", { tabindex: "0", role: "img", "aria-label": "Timeline" });
    const step = Math.max(...lanes.map((lane) => lane.step));
    const remark = [
      "Drag or ← → moves; + − or Ctrl and the wheel zoom.",
      lanes.some((lane) => lane.items.some(([row]) => row === -2)) ? "Blue lines are waits." : "",
      lanes.some((lane) => lane.items.some(([row]) => row === -1)) ? "Violet ones are marks, collections and losses." : "",
      lanes.some((lane) => lane.unknown.length > 0) ? "Hatched time is unknown." : "",
      `Of spans under ${duration(1.25 * step)}, some may be left out.`,
      lanes.some((lane) => lane.cut) ? "Deeper rows that did not fit are left out." : "",
      page.lanesLeft > 0 ? `Left out: ${counted(page.lanesLeft, "shorter lane")}.` : "",
    ];
    addSection("timeline", "Timeline",
      button("−", () => this.zoom(2), { "aria-label": "Zoom out" }),
      button("+", () => this.zoom(0.5), { "aria-label": "Zoom in" }),
      button("All", () => this.zoom(Infinity)),
    ).append(element("div", { class: "card" }, element("div", { class: "lanes" }, this.ruler, this.canvas),
      element("p", { class: "remark" }, remark.filter(Boolean).join(" "))));
    this.listen();
    this.draw();
  }

  listen() {
    const canvas = this.canvas;
    canvas.addEventListener("pointermove", (event) => {
      if (event.buttons === 1) this.move(-event.movementX / canvas.clientWidth);
      else this.describe(event);
    });
    canvas.addEventListener("pointerleave", hideTip);
    canvas.addEventListener("dblclick", (event) => this.zoom(0.25, event.offsetX / canvas.clientWidth));
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(event.deltaY > 0 ? 1.25 : 0.8, event.offsetX / canvas.clientWidth);
    }, { passive: false });
    canvas.addEventListener("keydown", (event) => {
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (event.key === "+" || event.key === "=") this.zoom(0.5);
      else if (event.key === "-") this.zoom(2);
      else if (event.key === "Escape") this.zoom(Infinity);
      else if (event.key === "ArrowLeft") this.move(-0.2);
      else if (event.key === "ArrowRight") this.move(0.2);
      else return;
      event.preventDefault();
    });
    onResize(canvas, () => this.draw());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
  }

  /**
   * @param {number} start
   * @param {number} length
   */
  show(start, length) {
    this.start = Math.max(page.range[0], Math.min(start, page.range[1] - length));
    this.end = this.start + length;
    this.draw();
  }

  /** @param {number} part of what shows */
  move(part) {
    this.show(this.start + part * (this.end - this.start), this.end - this.start);
  }

  /**
   * @param {number} factor
   * @param {number} still the part of the width that stays in place
   */
  zoom(factor, still = 0.5) {
    const before = this.end - this.start || 1;
    const length = Math.min(Math.max(before * factor, 100), page.range[1] - page.range[0]);
    this.show(this.start + still * (before - length), length);
  }

  /** @param {PointerEvent} event */
  describe({ offsetX, offsetY, clientX, clientY }) {
    const pixel = (this.end - this.start) / this.canvas.clientWidth;
    const time = this.start + offsetX * pixel;
    const lane = this.lanes.find(({ bottom }) => offsetY < bottom);
    const row = [...(lane?.tops ?? [])].filter(([, top]) => top <= offsetY).pop()?.[0];
    const item = lane?.items.find(([at, start, length]) => at === row && start - pixel <= time && time <= start + length + pixel);
    if (lane?.unknown.some(([from, to]) => from <= time && time < to))
      showTip("unknown", ["Nothing is recorded of this time."], clientX, clientY);
    else if (item)
      showTip(text(item[3]), [text(item[4]), `${duration(item[2])}, from ${duration(item[1])}`], clientX, clientY);
    else hideTip();
  }

  /**
   * Clears a canvas, and sizes it for the screen's pixels.
   * @param {HTMLCanvasElement} canvas
   * @param {number} height
   */
  pen(canvas, height) {
    canvas.style.height = `${height}px`;
    const scale = Math.min(devicePixelRatio, 2);
    canvas.width = canvas.clientWidth * scale;
    canvas.height = height * scale;
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.scale(scale, scale);
    pen.font = `11px ${this.style("--sans")}`;
    return pen;
  }

  /** @param {string} name */
  style(name) {
    return getComputedStyle(this.canvas).getPropertyValue(name);
  }

  /** @param {number} time */
  x(time) {
    const part = (time - this.start) / (this.end - this.start || 1);
    return Math.max(-0.01, Math.min(part, 1.01)) * this.width;
  }

  /** @param {CanvasRenderingContext2D} pen of the lanes, which get the grid */
  drawRuler(pen) {
    const ruler = this.pen(this.ruler, RULER_HEIGHT);
    const least = Math.max(((this.end - this.start) * 90) / this.width, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((each) => each * power >= least) ?? 10);
    const first = Math.ceil(this.start / step) * step;
    ruler.fillStyle = this.style("--faint");
    pen.fillStyle = this.style("--line");
    for (let tick = 0; tick < 100 && first + tick * step < this.end; tick++) {
      const time = first + tick * step;
      // Far into a trace, three digits cannot tell the ticks apart.
      ruler.fillText(tick > 0 && first > 50 * step ? `+${duration(tick * step)}` : duration(time), this.x(time) + 3, 13);
      pen.fillRect(Math.round(this.x(time)), 0, 1, this.height);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Timeline["lanes"][number]} lane
   */
  drawItems(pen, lane) {
    const [light, chroma, ink, wait, note] =
      ["--frame-light", "--frame-chroma", "--frame-ink", "--waiting", "--match"].map((name) => this.style(name));
    pen.font = `11px ${this.style("--mono")}`;
    const letter = pen.measureText("m").width;
    for (const [row, start, length, name, detail] of lane.items) {
      if (start > this.end || start + length < this.start) continue;
      const left = this.x(start);
      const size = this.x(start + length) - left;
      const top = lane.tops.get(row) ?? 0;
      pen.fillStyle = row === -2 ? wait : row === -1 ? note : colourOf(text(name), 32, 62, light, chroma);
      pen.fillRect(left, top, Math.max(size - 0.5, 1), row < 0 ? THIN_HEIGHT - 2 : SPAN_HEIGHT - 1);
      const room = Math.floor((size + Math.min(left, 0) - 8) / letter);
      if (row < 0 || room < 3) continue;
      const label = `${text(name)} ${text(detail)}`.trim();
      pen.fillStyle = ink;
      pen.fillText(label.length > room ? `${label.slice(0, room - 1)}…` : label, Math.max(left, 0) + 4, top + 12, size);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Timeline["lanes"][number]} lane
   */
  drawUnknown(pen, { unknown, top, bottom }) {
    pen.save();
    pen.beginPath();
    for (const [from, to] of unknown) pen.rect(this.x(from), top, this.x(to) - this.x(from), bottom - top);
    pen.clip();
    pen.fillStyle = this.style("--card");
    pen.fillRect(0, top, this.width, bottom - top);
    pen.beginPath();
    for (let x = top - bottom - (bottom % 8); x < this.width; x += 8) {
      pen.moveTo(x, bottom);
      pen.lineTo(x + bottom - top, top);
    }
    pen.strokeStyle = this.style("--plain-frame");
    pen.lineWidth = 2;
    pen.stroke();
    pen.restore();
  }

  draw() {
    const pen = this.pen(this.canvas, this.height);
    this.width = this.canvas.clientWidth;
    this.canvas.setAttribute("aria-label", `Timeline from ${duration(this.start)} to ${duration(this.end)}`);
    this.drawRuler(pen);
    for (const lane of this.lanes) {
      this.drawItems(pen, lane);
      if (lane.unknown.length > 0) this.drawUnknown(pen, lane);
      pen.font = `11px ${this.style("--sans")}`;
      pen.fillStyle = this.style("--faint");
      pen.fillText(lane.label, 3, lane.top + 14);
    }
  }
}
