// A sheet as a table that sorts, and as a tree that folds.

const USUAL_COLUMNS = ["calls", "total", "self", "alloc", "allocs", "cpu", "wait"];

class Table {
  /**
   * @param {Sheet} sheet
   * @param {number} limit of the rows that show at first
   */
  constructor(sheet, limit) {
    this.sheet = sheet;
    this.limit = limit;
    const change = sheet.columns.findIndex((column) => column.role === "change");
    const width = sheet.columns.findIndex((column) => column.role === "width");
    this.isDiff = change >= 0;
    this.hasIntervals = sheet.columns.some((column) => column.role === "chance");
    /** A column; -1 is the name. */
    this.sort = this.isDiff ? change : Math.max(width, 0);
    this.ascending = false;
    const start = sheet.columns.findIndex((column) => column.name === "start");
    if (sheet.title === "Critical path" && start >= 0) {
      this.sort = start;
      this.ascending = true;
    }
    /** The column whose share shows. */
    this.shared = this.sort;
    /** @param {Row} row */
    const size = (row) => Math.abs(row.figures[this.sort] ?? 0);
    const largest = sheet.rows.reduce((most, row) => Math.max(most, size(row)), 0);
    // A ranking starts without the rows that cost nothing themselves.
    if (sheet.section === "top") this.limit = Math.min(limit, sheet.rows.filter(size).length || limit);
    this.open = new Set(sheet.rows.filter((row) => size(row) >= 0.3 * largest));
    /** @type {Row[]} */
    this.shown = [];
    this.showsAll = sheet.section !== "tree" || sheet.columns.length <= USUAL_COLUMNS.length;
    const widen = button(`All ${sheet.columns.length} measures`, () => {
      this.showsAll = !this.showsAll;
      widen.setAttribute("aria-pressed", String(this.showsAll));
      this.draw();
    }, { class: "more", "aria-pressed": "false" });
    this.head = element("tr");
    this.body = element("tbody");
    this.more = button("Show more", () => this.showMore(), { class: "more" });
    const table = element("table", { role: sheet.isTree ? "treegrid" : "grid", "aria-label": sheet.title },
      element("thead", {}, this.head), this.body);
    table.classList.toggle("diff", this.isDiff);
    this.element = element("div", { class: "card" },
      sheet.section === "tree" ? "" : element("h3", {}, sheet.title),
      element("div", { class: "scroll" }, table), this.more, this.showsAll ? "" : widen,
      element("p", { class: "remark" }, sheet.remark));
    this.body.addEventListener("keydown", (event) => this.onKey(event));
    this.draw();
  }

  /** The indexes of those that show. */
  columns() {
    return this.sheet.columns.flatMap(({ name, role }, i) =>
      (role !== "chance" && (this.showsAll || i === this.sort || USUAL_COLUMNS.includes(name)) ? [i] : []));
  }

  showMore() {
    const first = this.limit;
    this.limit = 4 * first + 10;
    this.draw();
    this.focus(first);
  }

  /** @param {Row} row */
  sortedChildren(row) {
    /** @param {Row} each */
    const key = (each) => {
      const figure = each.figures[this.sort];
      if (figure === null) return -Number.MAX_VALUE;
      return this.sheet.columns[this.sort].role === "change" ? Math.abs(figure) : figure;
    };
    const sign = this.ascending ? 1 : -1;
    return [...row.children].sort((a, b) => Number(a.isRest) - Number(b.isRest)
      || sign * (this.sort < 0 ? a.name.localeCompare(b.name) : key(a) - key(b)));
  }

  /** @param {number} column */
  heading(column) {
    const { name, meaning } = this.sheet.columns[column] ?? { name: this.sheet.noun, meaning: "" };
    const cell = element("th", { scope: "col" }, button(name, () => {
      this.ascending = this.sort === column ? !this.ascending : column < 0;
      this.sort = column;
      if (!this.isDiff && this.sheet.columns[column]?.whole > 0) this.shared = column;
      this.draw();
      /** @type {HTMLElement} */ (this.head.querySelector("[aria-sort] button")).focus();
    }, { title: meaning }));
    if (column === this.sort) cell.setAttribute("aria-sort", this.ascending ? "ascending" : "descending");
    return cell;
  }

  /**
   * @param {Row} row
   * @param {number} index of the column
   */
  cells(row, index) {
    const { unit, role, whole } = this.sheet.columns[index];
    const figure = row.figures[index];
    const cell = element("td", figure === null ? {} : { title: exact(figure) },
      role === "change" ? signed(unit, figure) : readable(unit, figure));
    cell.classList.toggle("sorted", index === this.sort);
    if (role === "change") {
      const chance = chanceOf(this.sheet, row);
      const old = row.figures[index - 2] ?? 0;
      if (figure && !chance?.isNoise) cell.classList.add(figure > 0 ? "worse" : "better");
      const after = [figure === null ? "-" : ratio(old, old + figure)];
      if (this.hasIntervals) after.push(chance?.interval ?? "", figure && chance?.isNoise ? "noise" : "");
      return [cell, ...after.map((words) => element("td", { class: "faint" }, words))];
    }
    if (index !== this.shared || whole <= 0) return [cell];
    const bar = element("td", { class: "share" }, share(figure, whole));
    bar.style.setProperty("--share", `${(100 * (figure ?? 0)) / whole}%`);
    return [cell, bar];
  }

  /**
   * @param {Row} row
   * @param {number} depth
   */
  line(row, depth) {
    const index = this.shown.length;
    const name = element("td", { title: `${row.name} ${row.note}`.trim() }, element("span", {}, row.name),
      row.note ? element("small", {}, row.note) : "");
    name.style.setProperty("--depth", String(depth));
    const line = element("tr", { tabindex: index === 0 ? "0" : "-1" }, name,
      ...this.columns().flatMap((column) => this.cells(row, column)));
    if (this.sheet.isTree) line.setAttribute("aria-level", String(depth + 1));
    if (row.children.length > 0) {
      line.setAttribute("aria-expanded", String(this.open.has(row)));
      line.addEventListener("click", () => this.toggle(index));
    }
    return line;
  }

  draw() {
    this.head.replaceChildren(this.heading(-1), ...this.columns().flatMap((i) => {
      const { role, whole } = this.sheet.columns[i];
      const ofChange = this.hasIntervals ? ["relative", "95% interval", ""] : ["relative"];
      const after = role === "change" ? ofChange : i === this.shared && whole > 0 ? ["share"] : [];
      return [this.heading(i), ...after.map((words) => element("th", { scope: "col", class: "faint" }, words))];
    }));
    this.shown = [];
    this.body.replaceChildren();
    const waiting = this.sortedChildren(this.sheet.root).reverse().map((row) => ({ row, depth: 0 }));
    for (let next; this.shown.length < this.limit && (next = waiting.pop());) {
      this.body.append(this.line(next.row, next.depth));
      this.shown.push(next.row);
      if (this.open.has(next.row))
        for (const row of this.sortedChildren(next.row).reverse()) waiting.push({ row, depth: next.depth + 1 });
    }
    this.more.hidden = waiting.length === 0;
  }

  /** @param {number} index */
  focus(index) {
    const line = this.body.rows[index];
    if (!line) return;
    for (const other of this.body.rows) other.tabIndex = other === line ? 0 : -1;
    line.focus();
  }

  /** @param {number} index */
  toggle(index) {
    const row = this.shown[index];
    if (!this.open.delete(row)) {
      this.open.add(row);
      this.limit += Math.min(row.children.length, 20);
    }
    this.draw();
    this.focus(index);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const index = /** @type {HTMLTableRowElement} */ (event.target).sectionRowIndex;
    const row = this.shown[index];
    const folds = row.children.length > 0;
    const isOpen = folds && this.open.has(row);
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "ArrowDown" || (event.key === "ArrowRight" && isOpen)) this.focus(index + 1);
    else if (event.key === "ArrowUp") this.focus(index - 1);
    else if (event.key === "Home") this.focus(0);
    else if (event.key === "End") this.focus(this.shown.length - 1);
    else if (folds && ["Enter", " ", isOpen ? "ArrowLeft" : "ArrowRight"].includes(event.key)) this.toggle(index);
    else if (event.key === "ArrowLeft" && row.parent?.parent) this.focus(this.shown.indexOf(row.parent));
    else return;
    event.preventDefault();
  }
}
