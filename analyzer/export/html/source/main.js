// Puts the page together. A section without data is left out.

/**
 * The lines under the outline's headings that `wanted` accepts; null if there are none.
 * @param {(heading: string) => boolean} wanted
 */
function outlineCard(wanted) {
  const card = element("div", { class: "card outline" });
  const parents = new Set(page.outline.map(([, parent]) => parent));
  /** @type {Map<number, HTMLElement>} */
  const places = new Map([[0, card]]);
  for (const [number, parent, words, warns, isMinor] of page.outline) {
    const place = places.get(parent);
    if (!place || (parent === 0 && !wanted(text(words)))) continue;
    const line = element(parents.has(number) ? "summary" : "div", warns ? { class: "worse" } : {}, text(words));
    const isOpen = !isMinor && (parent !== 0 || page.outline.length < 60 || isAlarm(text(words)));
    places.set(number, place.appendChild(parents.has(number) ? element("details", isOpen ? { open: "" } : {}, line) : line));
  }
  return card.childElementCount > 0 ? card : null;
}

/** @param {string} heading */
function isAlarm(heading) {
  return /^(Crashes|Warnings)/.test(heading);
}

/** @param {string} name */
function named(name) {
  return element("b", { title: name }, name.length > 70 ? `${name.slice(0, 69)}…` : name);
}

/**
 * @param {Sheet} sheet
 * @param {number} column
 */
function largestRow(sheet, column) {
  return sheet.rows.reduce((best, row) =>
    Math.abs(row.figures[column] ?? 0) > Math.abs(best.figures[column] ?? 0) ? row : best);
}

/**
 * What became of the whole, whether that may be chance, and the largest change that is not.
 * @param {Sheet} shifts
 * @returns {(Node | string)[]}
 */
function changeFinding(shifts) {
  const { unit } = shifts.columns[0];
  const [before, after, change] = shifts.root.figures.map((figure) => figure ?? 0);
  const chance = chanceOf(shifts, shifts.root);
  const verdict = element("strong", change && !chance?.isNoise ? { class: change > 0 ? "worse" : "better" } : {},
    ratio(before, before + change));
  const doubt = chance ? ` (95% interval: ${chance.interval})${chance.isNoise && change ? ", which may be noise" : ""}` : "";
  const rows = shifts.rows.filter((row) => row.figures[2] && !row.overlaps && !chanceOf(shifts, row)?.isNoise);
  const largest = rows.length > 0 ? largestRow({ ...shifts, rows }, 2) : null;
  return [`${shifts.title.split(" by ")[0]} went from ${readable(unit, before)} to ${readable(unit, after)}, `, verdict, `${doubt}.`,
    ...(largest ? [` The largest change ${chance ? "beyond noise " : ""}is in `, named(largest.name), `: ${signed(unit, largest.figures[2])}.`]
      : chance ? [` No ${shifts.noun} changed beyond noise.`] : []),
    chance || unit !== "ns" ? "" : element("span", { class: "faint" }, " One run a side cannot tell a change from noise.")];
}

/**
 * One sentence on the largest change, or else on the largest cost.
 * @param {Sheet[]} sheets
 * @param {Graph | undefined} graph the one that shows first
 * @returns {(Node | string)[]}
 */
function finding(sheets, graph) {
  const filled = sheets.filter((sheet) => sheet.rows.length > 0);
  const shifts = filled.find((sheet) => sheet.section === "shifts");
  if (shifts) return changeFinding(shifts);
  const commands = filled.find((sheet) => sheet.section === "build" && ["command", "output", "file"].includes(sheet.noun));
  if (commands) {
    const row = largestRow(commands, 0);
    return [`The slowest ${commands.noun} is `, named(row.name), `: ${readable(commands.columns[0].unit, row.figures[0])}.`];
  }
  const noun = graph?.sheet.section === "stacks" ? "function" : "pass";
  const top = filled.find((sheet) => sheet.section === "top" && sheet.noun === noun);
  if (!top) return [];
  const { unit, whole, name } = top.columns[0];
  const row = largestRow(top, 0);
  const what = {
    "self-alloc": "allocates the most", "self-cpu": "uses the most CPU time",
    "self-wait": "waits the longest", "self-samples": "has the most samples",
  }[name] ?? "takes the most time";
  return [named(row.name), ` ${what}: ${readable(unit, row.figures[0])}, or ${share(row.figures[0], whole)}.`];
}

/**
 * How long the commonest kind of request took, if there are many.
 * @param {Sheet[]} sheets
 * @returns {(Node | string)[]}
 */
function latency(sheets) {
  const requests = new Set(sheets.find((sheet) => sheet.section === "tree")?.root.children
    .filter((row) => row.overlaps).map((row) => row.name));
  const top = sheets.find((sheet) => sheet.section === "top" && sheet.noun === "pass");
  const [calls, p50, p99, max] =
    ["calls", "p50", "p99", "max"].map((name) => top?.columns.findIndex((column) => column.name === name) ?? -1);
  const [row] = (top?.rows ?? []).filter(({ name, figures }) => requests.has(name) && (figures[calls] ?? 0) >= 20)
    .sort((a, b) => (b.figures[calls] ?? 0) - (a.figures[calls] ?? 0));
  if (!row || p99 < 0 || sheets.some(({ section }) => section === "build" || section === "shifts")) return [];
  const [half, most, all] = [p50, p99, max].map((column) => readable("ns", row.figures[column]));
  return [`${readable("count", row.figures[calls])} × `, named(row.name),
    `: half within ${half}, 99% within ${most}, the slowest ${all}. `];
}

/** @param {Sheet[]} sheets */
function totals(sheets) {
  if (page.totals.length > 0) return page.totals;
  // Another tool's profile tells of no process.
  const columns = sheets.find(({ section }) => section === "tree" || section === "stacks")?.columns ?? [];
  return columns.filter(({ role, whole }) => role !== "self" && whole > 0).slice(0, 4).map(({ name, unit, whole }) =>
    /** @type {Page["totals"][number]} */ ([{ total: "time", calls: "spans" }[name] ?? name, unit, whole]));
}

/**
 * @param {Sheet[]} sheets
 * @param {Graph | undefined} graph
 */
function addHeader(sheets, graph) {
  const [command, date, inputs, base] = page.heading.map(text);
  const title = command.replace(/^\.{0,2}\/[^ ]*\/(?=[^ /])/, "");
  document.title = `${title} · passtrace`;
  const about = [date, base ? `${inputs} against ${base}` : inputs === command ? "" : inputs];
  /** @type {Page["notices"]} */
  const caveats = page.caveats.map((words) => ["warning", words]);
  byId("main").append(element("header", {},
    element("h1", { title }, title),
    element("div", { class: "faint" }, about.filter(Boolean).join("  ·  ")),
    element("p", { class: "finding" }, ...latency(sheets), ...finding(sheets, graph)),
    element("dl", { class: "totals" }, ...totals(sheets).map(([label, unit, figure]) =>
      element("div", {}, element("dt", {}, label), element("dd", {}, readable(unit, figure))))),
    element("dl", { class: "notices" }, ...[...caveats, ...page.notices].flatMap(([label, words]) =>
      [element("dt", { class: label }, label), element("dd", {}, text(words))])),
    outlineCard(isAlarm) ?? ""));
}

/**
 * @param {string} id
 * @param {string} title
 * @param {HTMLElement[]} cards
 * @param {boolean} sideBySide
 */
function addCards(id, title, cards, sideBySide = false) {
  if (cards.length > 0) addSection(id, title).append(element("div", sideBySide ? { class: "cards" } : {}, ...cards));
}

/** @param {Chart[]} charts */
function addMemory(charts) {
  addCards("memory", "Memory", charts.map(chartCard), true);
  if (page.chartsLeft > 0 && charts.length > 0)
    byId("memory").append(element("p", { class: "faint" }, `Left out: ${counted(page.chartsLeft, "chart")} of lower peaks.`));
}

function addFooter() {
  const left = [
    page.outlineLeft > 0 ? `Left out: ${counted(page.outlineLeft, "line")} of warnings and details.` : "",
    page.cutTexts > 0 ? `Cut after ${page.longestText} bytes: ${counted(page.cutTexts, "name")}.` : "",
  ];
  byId("main").append(element("footer", {}, [`Made by passtrace ${page.version}.`, ...left].join(" ")));
}

/**
 * Passes tell little where most time is in the outermost ones, which may be just threads' lives.
 * @param {Graph} graph
 */
function isTelling({ sheet, width, self }) {
  if (sheet.section !== "tree") return true;
  const outer = sheet.root.children.reduce((sum, row) => sum + (row.overlaps ? 0 : row.figures[self] ?? 0), 0);
  return sheet.columns[width].name === "total" && outer < sheet.columns[width].whole / 2;
}

function main() {
  const sheets = listed(page.sheets).map(readSheet);
  /**
   * @param {Section} section
   * @param {number} limit
   */
  const tables = (section, limit) =>
    sheets.filter((sheet) => sheet.section === section).map((sheet) => new Table(sheet, limit).element);
  const graphs = sheets.flatMap(graphsOf);
  const first = graphs.find(isTelling) ?? graphs[0];

  addHeader(sheets, first);
  if (first) new Flame(graphs, first);
  const changes = sheets.filter(({ section, noun }) => section === "shifts" || (section === "changes" && noun === "pass"))
    .map((sheet) => new Table(sheet, 10));
  addCards("changes", "Changes", changes.map((table) => table.element), !changes.some((table) => table.hasIntervals));
  const charts = listed(page.charts);
  const shape = charts.filter((chart) => chart.isOfBuild).map(chartCard);
  if (shape.length > 0) addCards("build", "Build", [...shape, ...tables("build", 5)], true);
  addCards("passes", "Pass tree", tables("tree", 24));
  if (shape.length === 0) addCards("build", "Source", tables("build", 5), true);
  addCards("top", "Top", tables("top", 10));
  addMemory(charts.filter((chart) => !chart.isOfBuild));
  const lanes = listed(page.lanes);
  if (lanes.some((lane) => lane.items.length > 0)) new Timeline(lanes);
  const details = outlineCard((heading) => !isAlarm(heading));
  addCards("details", "Details", details ? [details] : []);
  addFooter();
}

main();
