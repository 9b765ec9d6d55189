// What the C files beside this folder write, and what the scripts make of it. A list of objects
// ends in a null. Times are nanoseconds.

type TextId = number; // an index into `texts`
type Bit = 0 | 1;
type Figure = number | null;
type Unit = "ns" | "bytes" | "count";
type Role = "" | "width" | "self" | "old" | "change" | "chance"; // see sheet.h
type Section = "changes" | "shifts" | "tree" | "stacks" | "top" | "build";
type Stretch = [start: number, end: number];

interface Page {
  texts: string[];
  heading: [title: TextId, date: TextId, inputs: TextId, base: TextId];
  version: string;
  totals: [label: string, unit: Unit, figure: number][];
  notices: [label: string, text: TextId][];
  caveats: TextId[];
  outline: [number: number, parent: number, text: TextId, warns: Bit, isMinor: Bit][];
  outlineLeft: number;
  sheets: (StoredSheet | null)[];
  charts: (Chart | null)[];
  chartsLeft: number;
  lanes: (Lane | null)[];
  lanesLeft: number;
  range: Stretch;
  cutTexts: number;
  longestText: number;
}

interface StoredSheet {
  section: Section;
  words: [title: TextId, noun: TextId, remark: TextId];
  columns: [name: TextId, meaning: TextId, unit: Unit, role: Role, whole: Figure][];
  // A parent is an earlier row's number, from 1. `children` counts those left out too.
  rows: [parent: number, name: TextId, note: TextId, overlaps: Bit, children: number, ...figures: Figure[]][];
  roots: number;
  left: number;
  more: Bit;
}

interface Chart {
  words: [title: TextId, process: TextId];
  unit: Unit;
  unknown: Stretch[];
  isOfBuild: Bit;
  range: Stretch;
  points: [time: number, highest: number, last: number][];
}

// Row -2 has the waits, and row -1 marks, collections and losses.
type Item = [row: number, start: number, duration: number, name: TextId, detail: TextId];

interface Lane {
  words: [process: TextId, thread: TextId];
  unknown: Stretch[];
  items: Item[];
  step: number; // spans shorter than about this are sampled
  cut: Bit;
}

interface Column {
  name: string;
  meaning: string;
  unit: Unit;
  role: Role;
  whole: number;
}

interface Row {
  name: string;
  note: string;
  overlaps: boolean;
  isRest: boolean; // it stands for the siblings that were left out
  figures: Figure[];
  parent: Row | null;
  children: Row[];
}

interface Sheet {
  section: Section;
  title: string;
  noun: string;
  remark: string;
  isTree: boolean;
  columns: Column[];
  root: Row;
  rows: Row[];
}

// A sheet by one measure; the numbers are columns, and -1 is none.
interface Graph {
  sheet: Sheet;
  label: string;
  width: number;
  self: number;
  old: number;
}
