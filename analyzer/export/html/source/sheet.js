// Stored sheets as rows that know their children.

/**
 * @param {string} name
 * @param {Figure[]} figures
 * @param {Row | null} parent
 * @returns {Row}
 */
function addRow(name, figures, parent) {
  /** @type {Row} */
  const row = { name, note: "", overlaps: false, isRest: false, figures, parent, children: [] };
  parent?.children.push(row);
  return row;
}

/**
 * What a row's missing children cost together, where its own part is known.
 * @param {Column[]} columns
 * @param {Row} row
 * @param {number} missing
 */
function addRest(columns, row, missing) {
  const figures = columns.map((column, i) => {
    const total = row.figures[i];
    const own = row.parent === null ? 0 : columns[i + 1]?.role === "self" ? row.figures[i + 1] : null;
    if (column.role !== "width" || total === null || own === null) return null;
    const shown = row.children.reduce((sum, child) => sum + (child.overlaps ? 0 : child.figures[i] ?? 0), 0);
    return Math.max(0, total - own - shown);
  });
  addRow(`(${exact(missing)} smaller)`, figures, row).isRest = true;
}

/**
 * @param {StoredSheet} stored
 * @returns {Sheet}
 */
function readSheet(stored) {
  const [title, noun, remark] = stored.words.map(text);
  const columns = stored.columns.map(([name, meaning, unit, role, whole]) => (
    { name: text(name), meaning: text(meaning), unit, role, whole: whole ?? 0 }));
  const all = [addRow("all", stored.columns.map(([, , , role, whole]) => whole ?? (role === "chance" ? null : 0)), null)];
  for (const [parent, name, note, overlaps, , ...figures] of stored.rows) {
    const row = addRow(text(name) || "(no name)", figures, all[parent]);
    row.note = text(note) || (overlaps ? "overlaps others" : "");
    row.overlaps = overlaps === 1;
    all.push(row);
  }
  const isTree = ["tree", "stacks", "changes"].includes(stored.section);
  all.forEach((row, i) => {
    const missing = (i === 0 ? stored.roots : stored.rows[i - 1][4]) - row.children.length;
    if (isTree && missing > 0) addRest(columns, row, missing);
  });
  const left = stored.left > 0 ? `Left out: ${counted(stored.left, "smaller row")}.` : "";
  const more = stored.more ? "passtrace report --build --limit 0 has the rest of this list." : "";
  return {
    section: stored.section, title, noun, isTree, columns, root: all[0], rows: all.slice(1),
    remark: [remark, left, more].filter(Boolean).join(" "),
  };
}

/**
 * The ways in which a sheet can be drawn as a flame graph.
 * @param {Sheet} sheet
 * @returns {Graph[]}
 */
function graphsOf(sheet) {
  return sheet.columns.flatMap((column, width) => {
    if (column.role !== "width") return [];
    const self = sheet.columns[width + 1]?.role === "self" ? width + 1 : -1;
    const old = sheet.columns[width - 1]?.role === "old" ? width - 1 : -1;
    const measure = column.name === "total" ? "time" : column.name;
    const label = old >= 0 ? `Change: ${sheet.title}` : `${sheet.title}: ${measure}`;
    return [{ sheet, label, width, self, old }];
  });
}

/**
 * What the runs say of a row's change; null where they cannot tell it from chance.
 * @param {Sheet} sheet
 * @param {Row} row
 */
function chanceOf(sheet, row) {
  const [old, , change, low, high, noise] = row.figures;
  if (sheet.columns[3]?.role !== "chance" || low === null || high === null || noise === null) return null;
  const ends = [low, high].map((end) => (old ? ratio(old, old + end) : signed(sheet.columns[0].unit, end)));
  return { interval: ends.join(" to "), isNoise: Math.abs(change ?? 0) <= noise };
}
