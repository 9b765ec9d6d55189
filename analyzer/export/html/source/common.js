"use strict";
// The data, figures as the command prints them, and elements. Text from a trace reaches the
// document only as text nodes and attribute values; the page's policy refuses markup from strings.

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {Page} */
const page = JSON.parse(byId("data").textContent ?? "");

/** @param {TextId} id */
function text(id) {
  return page.texts[id];
}

/**
 * @template T
 * @param {(T | null)[]} list one that ends in a null
 */
function listed(list) {
  return /** @type {T[]} */ (list.slice(0, -1));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/**
 * @param {string} label
 * @param {() => void} action
 * @param {Record<string, string>} attributes
 */
function button(label, action, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, label);
  made.addEventListener("click", action);
  return made;
}

/**
 * As printf, which rounds an exact half to even.
 * @param {number} value
 * @param {number} decimals
 */
function fixed(value, decimals) {
  const halves = Math.abs(value) * 2 ** (decimals + 1);
  const roundsDown = halves % 2 === 1 && Math.floor(Math.abs(value) * 10 ** decimals) % 2 === 0;
  return (roundsDown ? value * (1 - 1e-12) : value).toFixed(decimals);
}

/**
 * @param {number} count
 * @param {number} step
 * @param {string[]} units the first is one step
 */
function scaled(count, step, units) {
  let value = count / step;
  let unit = 0;
  for (; Math.abs(value) >= step - 0.5 && unit + 1 < units.length; unit++) value /= step;
  const size = Math.abs(value);
  return `${fixed(value, size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

/** @param {number} ns */
function duration(ns) {
  const size = Math.abs(ns);
  if (size < 1000) return `${Math.round(ns)} ns`;
  if (size < 59.95e9) return scaled(ns, 1000, ["us", "ms", "s"]);
  const [seconds, minutes, hours] = [1e9, 60e9, 3600e9].map((unit) => Math.round(size / unit));
  /** @type {[number, number, string]} */
  const [count, step, units] =
    seconds < 3600 ? [seconds, 60, "ms"] : minutes < 1440 ? [minutes, 60, "hm"] : [hours, 24, "dh"];
  const rest = String(count % step).padStart(2, "0");
  return `${ns < 0 ? "-" : ""}${Math.floor(count / step)}${units[0]} ${rest}${units[1]}`;
}

/** @param {number} count */
function exact(count) {
  return count.toLocaleString("en-US");
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${exact(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * As readable_in() of analyzer/base/text/units.h.
 * @param {Unit} unit
 * @param {Figure} value
 */
function readable(unit, value) {
  if (value === null) return "-";
  if (unit === "ns") return duration(value);
  if (unit === "count")
    return Math.abs(value) < 1e5 ? exact(value) : scaled(value, 1000, [..."kMGTPE"]);
  if (Math.abs(value) < 1024) return `${value} B`;
  return scaled(value, 1024, ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]);
}

/**
 * @param {Figure} part
 * @param {number} whole
 */
function share(part, whole) {
  if (part === null || whole <= 0) return "-";
  const percent = (100 * part) / whole;
  return `${fixed(percent, Math.abs(percent) >= 99.95 ? 0 : 1)}%`;
}

/**
 * @param {Unit} unit
 * @param {Figure} change
 */
function signed(unit, change) {
  return (change !== null && change > 0 ? "+" : "") + readable(unit, change);
}

/**
 * @param {number} before
 * @param {number} after
 */
function ratio(before, after) {
  if (before <= 0) return after > 0 ? "new" : "-";
  if (after >= 10 * before) return `×${readable("count", Math.round(after / before))}`;
  return (after > before ? "+" : "") + share(after - before, before);
}

/**
 * The same name has the same colour everywhere.
 * @param {string} name
 * @param {number} firstHue
 * @param {number} hues
 * @param {string} light
 * @param {string} chroma
 */
function colourOf(name, firstHue, hues, light, chroma) {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x5bd1e995) >>> 3;
  return `oklch(${light} ${chroma} ${firstHue + (hash % hues)})`;
}

/**
 * @param {string} title
 * @param {string[]} lines
 * @param {number} x
 * @param {number} y
 */
function showTip(title, lines, x, y) {
  const tip = byId("tip");
  tip.replaceChildren(element("b", {}, title), lines.filter(Boolean).join("\n"));
  tip.hidden = false;
  tip.style.left = "0";
  const room = document.documentElement.clientWidth - tip.offsetWidth - 6;
  const fitsBelow = y + 18 + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(6, Math.min(x + 12, room))}px`;
  tip.style.top = `${fitsBelow ? y + 18 : y - 30 - tip.offsetHeight}px`;
}

function hideTip() {
  byId("tip").hidden = true;
}

/**
 * Calls `draw` whenever the element's width changes.
 * @param {HTMLElement} watched
 * @param {() => void} draw
 */
function onResize(watched, draw) {
  let width = watched.clientWidth;
  new ResizeObserver(() => {
    if (width !== watched.clientWidth) requestAnimationFrame(draw);
    width = watched.clientWidth;
  }).observe(watched);
}

/**
 * Adds a section and its link. Returns it.
 * @param {string} id
 * @param {string} title
 * @param {HTMLElement[]} controls
 */
function addSection(id, title, ...controls) {
  const bar = element("div", { class: "bar" }, element("h2", {}, title), ...controls);
  const section = element("section", { id, "aria-label": title }, bar);
  byId("main").append(section);
  byId("links").append(element("a", { href: `#${id}` }, title));
  return section;
}
