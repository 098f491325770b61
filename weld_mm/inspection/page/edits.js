"use strict";
// The run's data, and the reviewer's edits to it, which are kept in the browser as they are made.

const byId = (id) => document.getElementById(id);
const dataElements = (kind) => [...document.querySelectorAll(`script.${kind}`)];
const run = JSON.parse(dataElements("run")[0].textContent);
const indicationElements = dataElements("indications");
const films = dataElements("film").map((element, place) => ({ ...JSON.parse(element.textContent), place }));

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function showAlert(text) {
  Object.assign(byId("alert"), { textContent: text, hidden: !text });
}

const storageKey = (film) => `weld_mm 1 ${film.editKey}`;
const unstored = new Map();

// Read afresh each time, so that two tabs do not write over each other's work.
function editsOf(film) {
  const untouched = { changed: {}, added: [], reviewed: film.reviewed, decision: film.decision ?? "", line: null, scale: null };
  try {
    return unstored.get(film) ?? { ...untouched, ...JSON.parse(localStorage.getItem(storageKey(film))) };
  } catch {
    return untouched;
  }
}

function edit(film, change) {
  const edits = editsOf(film);
  change(edits);
  try {
    localStorage.setItem(storageKey(film), JSON.stringify(edits));
    unstored.delete(film);
  } catch {
    unstored.set(film, edits);
    showAlert("This browser cannot keep your edits. Save the reviewed films before you close or reload the page.");
  }
}

addEventListener("beforeunload", (event) => unstored.size && event.preventDefault());

function editMark(film, number, fields) {
  edit(film, (edits) => (edits.changed[number] = { ...edits.changed[number], ...fields }));
}

function hasChangedFindings(film) {
  const { changed, added, line, scale } = editsOf(film);
  const changes = Object.values(changed).some((each) => each.state === "rejected" || each.name || each.box);
  return Boolean(changes || added.length || line || scale);
}

const lineOf = (film, edits = editsOf(film)) => edits.line ?? film.weld_line;
const scaleOf = (film, edits = editsOf(film)) => (edits.scale ? [edits.scale, edits.scale] : film.scale);
const unitOf = (film) => (editsOf(film).scale ? "mm" : film.unit);

// The indications as the reviewer has left them. A box drawn or moved by hand is measured by its sides.
function marksOf(film) {
  const edits = editsOf(film);
  film.indications ??= JSON.parse(indicationElements[film.place].textContent);
  const scale = scaleOf(film, edits) ?? [1, 1];
  const before = film.scale ?? [1, 1];
  const factor = (scale[0] + scale[1]) / (before[0] + before[1]);
  const line = lineOf(film, edits);
  const offset = scaleOf(film, edits) ? (film.facts.offset_mm ?? 0) : 0;
  return [...film.indications, ...edits.added].map((found, number) => {
    const mark = { state: film.reviewed ? "accepted" : "open", ...found, ...edits.changed[number], number };
    const [x1, y1, x2, y2] = mark.box;
    const isDrawn = mark.box !== found.box || !found.outline;
    if (isDrawn) {
      const sides = [(x2 - x1) * scale[0], (y2 - y1) * scale[1]];
      const at_least = Math.min(x1, y1, film.size[0] - x2, film.size[1] - y2) < 1;
      Object.assign(mark, { outline: null, length: Math.max(...sides), width: Math.min(...sides), at_least });
    } else if (mark.length !== null) {
      Object.assign(mark, { length: mark.length * factor, width: mark.width * factor });
    }
    if (line && (isDrawn || edits.line)) mark.position = offset + alongLine(line, [(x1 + x2) / 2, (y1 + y2) / 2], scale);
    else mark.position = mark.span ? offset + (factor * (mark.span[0] + mark.span[1])) / 2 : null;
    return mark;
  });
}

function alongLine(line, point, scale) {
  const [x, y] = point.map((value, axis) => value * scale[axis]);
  const knots = line.map((knot) => knot.map((value, axis) => value * scale[axis]));
  let [nearest, place, travelled] = [Infinity, 0, 0];
  for (let piece = 1; piece < knots.length; piece++) {
    const [[ax, ay], [bx, by]] = [knots[piece - 1], knots[piece]];
    const length = Math.hypot(bx - ax, by - ay) || 1e-9;
    let share = ((x - ax) * (bx - ax) + (y - ay) * (by - ay)) / length ** 2;
    if (piece > 1) share = Math.max(share, 0);
    if (piece < knots.length - 1) share = Math.min(share, 1);
    const gap = Math.hypot(x - ax - share * (bx - ax), y - ay - share * (by - ay));
    if (gap < nearest) [nearest, place] = [gap, travelled + share * length];
    travelled += length;
  }
  return place;
}

function markCells(film, mark) {
  const digits = scaleOf(film) ? 1 : 0;
  const shown = (value, prefix = "") => (value === null ? "–" : prefix + value.toFixed(digits));
  const prefix = mark.at_least ? "≥ " : "";
  return [mark.score?.toFixed(2) ?? "added", shown(mark.position), shown(mark.length, prefix), shown(mark.width, prefix)];
}

const filmTitle = (film) => (film.frame === null ? film.name : `${film.name}, frame ${film.frame + 1}`);

function filmFacts(film) {
  const { scale, line } = editsOf(film);
  const { weld, offset_mm, thickness_mm } = film.facts;
  if (film.error) return weld ? { Weld: weld } : {};
  return {
    ...(weld && { Weld: offset_mm === null ? weld : `${weld}, from ${offset_mm} mm` }),
    Thickness: thickness_mm ? `${thickness_mm} mm` : "unknown",
    Pixel: scale ? `${scale.toPrecision(4)} mm (set by the reviewer)` : film.scale_note,
    Polarity: film.polarity,
    "Weld line": line ? "drawn by the reviewer" : film.weld_line ? "found" : "not found",
    "Sizes in": unitOf(film),
  };
}

const definitions = (facts) =>
  Object.entries(facts).flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
