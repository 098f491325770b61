// The lists, the tools and the keys.

const HINTS = {
  look: "← → indications · ↑ ↓ films · A accept · R reject · drag to pan · wheel to zoom · drag a corner to resize",
  add: "Drag a box round the defect. Esc cancels.",
  line: "Click along the weld from its start, then press Enter. Esc cancels.",
  scale: "Drag along something whose length you know. Esc cancels.",
};
const OTHER_CLASS = "other…";
const GRIP = 8; // px
let tool = "look";

function badge(verdict, text = verdict) {
  const made = element("span", { className: "verdict" }, text);
  made.dataset.verdict = verdict;
  return made;
}

function listEntry(film) {
  const found = film.error ? "unreadable" : `${film.count} found`;
  const state = editsOf(film).reviewed ? " · ✓ checked" : "";
  return [filmTitle(film), element("small", {}, badge(film.verdict), ` ${found}${state}`)];
}

function showFilm(place) {
  const film = films[place];
  if (!film) return;
  byId("films").querySelector("[aria-current]")?.removeAttribute("aria-current");
  byId("films").children[place].ariaCurrent = "true";
  byId("films").children[place].scrollIntoView({ block: "nearest" });
  history.replaceState(null, "", `#${place + 1}`);
  Object.assign(view, { film, chosen: -1 });
  useTool("look");
  refresh();
  fitFilm();
}

function refresh() {
  const { film } = view;
  const edits = editsOf(film);
  Object.assign(view, { marks: marksOf(film), line: lineOf(film) });
  byId("films").children[film.place].replaceChildren(...listEntry(film));
  byId("film-name").textContent = filmTitle(film);
  byId("verdict").replaceChildren(badge(film.verdict));
  byId("reasons").replaceChildren(...film.reasons.map((reason) => element("li", {}, reason)));
  byId("stale").hidden = !hasChangedFindings(film);
  byId("facts").replaceChildren(...definitions(filmFacts(film)));
  byId("review").hidden = Boolean(film.error);
  const isOpen = view.marks.some((mark) => mark.state === "open");
  byId("accept-rest").hidden = !isOpen;
  Object.assign(byId("reviewed"), { checked: edits.reviewed, disabled: isOpen, title: isOpen ? "Accept or reject every indication first" : "" });
  byId("decision").value = edits.decision;
  const heading = view.marks.length ? [tableRow("th", [...MARK_HEADINGS, ""])] : [];
  const classes = [...new Set([...run.classes, ...view.marks.map((mark) => mark.name)]), OTHER_CLASS];
  byId("indications").replaceChildren(...heading, ...view.marks.map((mark) => markRow(mark, classes)));
  redraw();
}

function markRow(mark, classes) {
  const choice = element("select", { ariaLabel: "Class" }, ...classes.map((name) => new Option(name, name, false, name === mark.name)));
  choice.onchange = () => {
    const name = choice.value === OTHER_CLASS ? prompt("The class's name")?.trim() : choice.value;
    if (name) editMark(view.film, mark.number, { name, state: "accepted" });
    refresh();
  };
  const button = (text, title, state) =>
    element("button", { title, ariaLabel: title, ariaPressed: mark.state === state, onclick: () => decide(mark.number, state) }, text);
  const buttons = element("span", {}, button("✓", "Accept: it is real", "accepted"), " ", button("✗", "Reject: a false call", "rejected"));
  const row = tableRow("td", [mark.number + 1, choice, ...markCells(view.film, mark), buttons]);
  row.className = mark.state + (mark.number === view.chosen ? " chosen" : "");
  row.onclick = (event) => event.target.closest("select, button") || choose(mark.number, true);
  return row;
}

function choose(number, moves) {
  if (!view.marks[number]) return;
  view.chosen = number;
  byId("indications").querySelector(".chosen")?.classList.remove("chosen");
  byId("indications").rows[number + 1].classList.add("chosen");
  byId("indications").rows[number + 1].scrollIntoView({ block: "nearest" });
  if (moves) lookAt(view.marks[number].box, 0.7, 3);
  redraw();
}

function decide(number, state) {
  if (!view.marks[number]) return;
  editMark(view.film, number, { state });
  refresh();
}

function useTool(name) {
  tool = name;
  view.draft = null;
  for (const each of ["add", "line", "scale"]) byId(`tool-${each}`).ariaPressed = each === name;
  byId("view").classList.toggle("drawing", name !== "look");
  byId("hint").textContent = HINTS[name];
  redraw();
}

function boxBetween(first, second) {
  const [xs, ys] = [0, 1].map((axis) => [first[axis], second[axis]].map((value) => Math.min(Math.max(value, 0), view.film.size[axis])));
  const box = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
  return box[2] - box[0] >= 1 && box[3] - box[1] >= 1 ? box : null;
}

// What a drag from `start` does as it goes, and when it ends.
function dragFrom(start) {
  const drawBox = (from, finish) => ({
    move: (point) => (view.draft = closed(cornersOf([...from, ...point]))),
    end: (point) => boxBetween(from, point) && finish(boxBetween(from, point)),
  });
  if (tool === "add") return drawBox(start, addMark);
  if (tool === "scale") return { move: (point) => (view.draft = [start, point]), end: (point) => setScale(start, point) };
  const corners = tool === "look" && !view.hidden && view.marks[view.chosen] ? cornersOf(view.marks[view.chosen].box) : [];
  const gripped = corners.findIndex(([x, y]) => Math.hypot(x - start[0], y - start[1]) * view.zoom < GRIP);
  if (gripped >= 0) return drawBox(corners[(gripped + 2) % 4], (box) => editMark(view.film, view.chosen, { box, state: "accepted" }));
  return { move: ([x, y]) => Object.assign(view, { x: view.x + start[0] - x, y: view.y + start[1] - y }) };
}

function addMark(box) {
  const name = view.marks[view.chosen]?.name ?? run.classes[0];
  edit(view.film, (edits) => edits.added.push({ name, box, score: null, state: "accepted" }));
  view.chosen = view.marks.length;
}

function setScale(from, to) {
  const typed = prompt("Its true length, in millimetres");
  if (typed === null) return;
  const [, number] = /^\s*(\d*[.,]?\d+)\s*(?:mm)?\s*$/i.exec(typed) ?? [];
  const length = Number(number?.replace(",", "."));
  showAlert(length > 0 ? "" : `"${typed}" is not a length in millimetres.`);
  if (length > 0) edit(view.film, (edits) => (edits.scale = length / Math.hypot(to[0] - from[0], to[1] - from[1])));
}

function click([x, y]) {
  if (tool === "line") return (view.draft = [...(view.draft ?? []), [x, y]]);
  const reach = 3 / view.zoom;
  const area = ({ box }) => (box[2] - box[0]) * (box[3] - box[1]);
  const under = view.marks.filter(({ box }) => x > box[0] - reach && x < box[2] + reach && y > box[1] - reach && y < box[3] + reach);
  choose(under.sort((a, b) => area(a) - area(b))[0]?.number, false);
}

function finishLine() {
  if (tool === "line" && view.draft?.length > 1) edit(view.film, (edits) => (edits.line = view.draft));
  useTool("look");
  refresh();
}

byId("view").onpointerdown = (down) => {
  if (view.film.error || down.button) return;
  const [area, start] = [byId("view"), toFilm(down)];
  const drag = dragFrom(start);
  let hasMoved = false;
  area.setPointerCapture(down.pointerId);
  area.onpointermove = (event) => {
    hasMoved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 3;
    if (hasMoved) drag.move(toFilm(event));
    redraw();
  };
  area.onpointerup = area.onpointercancel = (event) => {
    area.onpointermove = area.onpointerup = area.onpointercancel = null;
    if (!hasMoved) click(start);
    else if (drag.end) {
      if (event.type === "pointerup") drag.end(toFilm(event));
      useTool("look");
      refresh();
    }
    redraw();
  };
};

function toggleMarks() {
  byId("hide").ariaPressed = view.hidden = !view.hidden;
  redraw();
}

function decideAndGoOn(state) {
  decide(view.chosen, state);
  choose(view.chosen + 1, true);
}

const KEYS = {
  arrowright: () => choose(view.chosen + 1, true),
  arrowleft: () => choose(view.chosen - 1, true),
  arrowdown: () => showFilm(view.film.place + 1),
  arrowup: () => showFilm(view.film.place - 1),
  a: () => decideAndGoOn("accepted"),
  r: () => decideAndGoOn("rejected"),
  n: () => useTool("add"),
  f: fitFilm,
  h: toggleMarks,
  escape: () => useTool("look"),
  enter: finishLine,
};

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isForControl = event.target.closest("select, dialog, input[type=range]") || (key === "enter" && tool !== "line");
  if (!Object.hasOwn(KEYS, key) || isForControl || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS[key]();
});
addEventListener("storage", refresh);

byId("tool-add").onclick = () => useTool(tool === "add" ? "look" : "add");
byId("tool-scale").onclick = () => useTool(tool === "scale" ? "look" : "scale");
byId("tool-line").onclick = () => (tool === "line" ? finishLine() : useTool("line"));
byId("fit").onclick = fitFilm;
byId("hide").onclick = toggleMarks;
byId("save").onclick = saveReviewed;
byId("print").onclick = printReport;
byId("show-about").onclick = () => byId("about").showModal();
byId("accept-rest").onclick = () => {
  const open = view.marks.filter((mark) => mark.state === "open");
  edit(view.film, (edits) => open.forEach(({ number }) => (edits.changed[number] = { ...edits.changed[number], state: "accepted" })));
  refresh();
};
byId("reviewed").onchange = ({ target }) => (edit(view.film, (edits) => (edits.reviewed = target.checked)), refresh());
byId("decision").onchange = ({ target }) => (edit(view.film, (edits) => (edits.decision = target.value)), target.blur());

byId("totals").append(...verdictCounts().map(([verdict, count]) => badge(verdict, `${count} ${verdict}`)));
byId("validation").textContent = run.about.Validation;
byId("about-list").append(...definitions(run.about));
byId("rule-text").textContent = run.rules;
for (const film of films) byId("films").append(element("button", { onclick: () => showFilm(film.place) }, ...listEntry(film)));
showAlert(run.notes.join("\n"));
showFilm(films[location.hash.slice(1) - 1]?.place ?? 0);
