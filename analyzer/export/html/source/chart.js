// A level over time. Each step shows the highest value in its slice, so no peak is lost.

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  return made;
}

/** @param {Chart} chart */
function chartCard({ words, unit, unknown, range: [start, end], points }) {
  const [title, process] = words.map(text);
  const peak = Math.max(...points.map((point) => point[1]));
  /** @param {number} time */
  const x = (time) => Math.max(0, (1000 * (time - start)) / (end - start || 1));
  /** @param {number} value */
  const y = (value) => 100 - (96 * value) / (peak || 1);
  const steps = points.map(([time, highest, last], i) => {
    const next = x(points[i + 1]?.[0] ?? end);
    const sliceEnd = x(time) + 2.5;
    return `H${x(time)}V${y(highest)}${next > sliceEnd + 2.5 ? `H${sliceEnd}V${y(last)}` : ""}`;
  });
  const edge = `M${x(points[0][0])} 100${steps.join("")}H1000`;
  const summary = `peak ${readable(unit, peak)}`;
  const picture = shape("svg", {
    viewBox: "0 0 1000 100", preserveAspectRatio: "none", role: "img", "aria-label": `${title}, ${summary}`,
  });
  picture.append(shape("path", { class: "area", d: `${edge}V100Z` }), shape("path", { class: "edge", d: edge }),
    ...unknown.map(([from, to]) => shape("rect", { class: "unknown", x: x(from), width: x(to) - x(from), height: 100 })));
  picture.addEventListener("pointermove", (event) => {
    const box = picture.getBoundingClientRect();
    const time = start + ((event.clientX - box.left) / box.width) * (end - start);
    const point = points.filter(([at]) => at <= time).pop();
    const isKnown = point && !unknown.some(([from, to]) => from <= time && time < to);
    showTip(isKnown ? readable(unit, point[2]) : "unknown", [`at ${duration(time)}`], event.clientX, event.clientY);
  });
  picture.addEventListener("pointerleave", hideTip);
  const hasUnknown = unknown.some(([from, to]) => x(to) > x(from));
  return element("div", { class: "card chart" },
    element("h3", {}, title, element("span", { class: "faint" }, process), element("span", {}, summary)), picture,
    element("div", { class: "axis faint" }, element("span", {}, duration(start)),
      hasUnknown ? "grey is unknown" : "", element("span", {}, duration(end))));
}
