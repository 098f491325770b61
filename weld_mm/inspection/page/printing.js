// The printed report: the model's identity, every film's verdict and indications, and a place to sign.

const tableRow = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
const MARK_HEADINGS = ["No.", "Class", "Score", "Position", "Length", "Width"];

function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function printedFigure(film, marks) {
  const [width, height] = film.size;
  const share = Math.min(1, (0.4 * width) / height);
  const unit = width / share / 700;
  const boxes = marks.flatMap(({ box: [x, y, x2, y2], number, state }) => [
    svgElement("rect", { x, y, width: x2 - x, height: y2 - y, fill: "none", stroke: COLOURS[state], "stroke-width": unit }),
    svgElement("text", { x, y: y - 2 * unit, fill: COLOURS[state], "font-size": 9 * unit }, number + 1),
  ]);
  const image = element("img", { src: pictureUrl(film, topLevel(film), 0, 0), alt: "" });
  const figure = element("figure", {}, image, svgElement("svg", { viewBox: `0 0 ${width} ${height}` }, ...boxes));
  figure.style.width = `${100 * share}%`;
  return figure;
}

function printedFilm(film) {
  const [marks, edits] = [marksOf(film), editsOf(film)];
  const facts = Object.entries(filmFacts(film)).map(([name, value]) => `${name}: ${value}`);
  const decision = `${edits.reviewed ? "Checked" : "NOT CHECKED"} by the reviewer. Decision: ${edits.decision || "________"}`;
  const section = element(
    "section",
    {},
    element("h2", {}, `${filmTitle(film)}: ${film.verdict}${hasChangedFindings(film) ? " (before the reviewer's edits)" : ""}`),
    ...[film.reasons.join(" "), facts.join(". "), decision].map((text) => element("p", {}, text)),
  );
  const states = { open: "", accepted: "confirmed", rejected: "false call" };
  const rows = marks.map((mark) => tableRow("td", [mark.number + 1, mark.name, ...markCells(film, mark), states[mark.state]]));
  if (marks.length) section.append(printedFigure(film, marks), element("table", {}, tableRow("th", [...MARK_HEADINGS, "Reviewer"]), ...rows));
  return section;
}

function layOutPaper() {
  const signatures = ["Name and qualification", "Date", "Signature"].map((name) => element("span", {}, name));
  byId("paper").replaceChildren(
    element("h1", {}, "Weld inspection report"),
    element("p", {}, "A model found these indications, and it misses defects. A qualified person decides."),
    element("dl", {}, ...definitions({ ...run.about, Films: verdictCounts().map(([name, count]) => `${count} ${name}`).join(", ") })),
    element("div", { className: "signatures" }, ...signatures),
    ...films.map(printedFilm),
  );
}

function verdictCounts() {
  return Object.entries(Object.groupBy(films, (film) => film.verdict)).map(([name, own]) => [name, own.length]);
}

async function printReport() {
  layOutPaper();
  await Promise.allSettled([...byId("paper").querySelectorAll("img")].map((image) => image.decode()));
  print();
}

addEventListener("beforeprint", layOutPaper);
