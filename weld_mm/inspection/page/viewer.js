// The film with pan, zoom and window/level, and the marks on it.

const COLOURS = { open: "#ffc933", accepted: "#ff5a4a", rejected: "#8892a0", line: "#4cc2ff" };
const KEPT_PICTURES = 40;
const view = { film: null, marks: [], chosen: -1, x: 0, y: 0, zoom: 1, hidden: false, draft: null, isDue: false };
const pictures = new Map();

function topLevel(film) {
  let level = 0;
  while (Math.ceil(Math.max(...film.size) / run.pictures.step ** level) > run.pictures.side) level++;
  return level;
}

const pictureUrl = (film, level, column, row) => `${run.pictures.folder}/${film.key}/${level}_${column}_${row}.jpg`;

// Null until it is decoded, which is done off the main thread.
function pictureAt(url) {
  let entry = pictures.get(url);
  if (!entry) {
    entry = { image: element("img", { src: url }), isReady: false };
    entry.image.decode().then(
      () => ((entry.isReady = true), redraw()),
      () => showAlert(`A picture is missing. Keep the folder ${run.pictures.folder} beside this page.`),
    );
  }
  pictures.delete(url);
  pictures.set(url, entry);
  if (pictures.size > KEPT_PICTURES) pictures.delete(pictures.keys().next().value);
  return entry.isReady ? entry.image : null;
}

function redraw() {
  if (view.isDue) return;
  view.isDue = true;
  requestAnimationFrame(() => {
    view.isDue = false;
    const [picture, marks] = ["picture", "marks"].map(clearedContext);
    if (!view.film || view.film.error) return;
    drawPicture(picture);
    if (!view.hidden) drawMarks(marks);
  });
}

function clearedContext(id) {
  const canvas = byId(id);
  const [width, height] = viewSize().map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

const viewSize = () => [byId("view").clientWidth, byId("view").clientHeight];
const toScreen = ([x, y]) => [(x - view.x) * view.zoom, (y - view.y) * view.zoom];

function toFilm(event) {
  const { left, top } = byId("view").getBoundingClientRect();
  return [view.x + (event.clientX - left) / view.zoom, view.y + (event.clientY - top) / view.zoom];
}

function drawPicture(context) {
  const { film } = view;
  const { side, step } = run.pictures;
  const wanted = Math.floor(Math.log(1.5 / (view.zoom * devicePixelRatio)) / Math.log(step));
  const [right, bottom] = viewSize().map((length, axis) => Math.min([view.x, view.y][axis] + length / view.zoom, film.size[axis]));
  // The whole film's small picture stands in until the sharp ones have come.
  for (const level of new Set([topLevel(film), Math.min(Math.max(wanted, 0), topLevel(film))])) {
    const span = side * step ** level;
    for (let row = Math.max(0, Math.floor(view.y / span)); row * span < bottom; row++) {
      for (let column = Math.max(0, Math.floor(view.x / span)); column * span < right; column++) {
        const image = pictureAt(pictureUrl(film, level, column, row));
        if (!image) continue;
        const [x, y] = toScreen([column * span, row * span]);
        const factor = step ** level * view.zoom;
        const [left, top] = [Math.floor(x), Math.floor(y)];
        context.drawImage(image, left, top, Math.ceil(x + image.width * factor) - left, Math.ceil(y + image.height * factor) - top);
      }
    }
  }
}

function strokePath(context, points, colour, dashes = []) {
  context.beginPath();
  points.forEach((point) => context.lineTo(...toScreen(point)));
  context.setLineDash(dashes);
  // Over a dark edge, so that it shows on a bright bead too.
  const width = context.lineWidth;
  Object.assign(context, { strokeStyle: "#00000060", lineWidth: width + 2 }).stroke();
  Object.assign(context, { strokeStyle: colour, lineWidth: width }).stroke();
}

const cornersOf = ([x1, y1, x2, y2]) => [[x1, y1], [x2, y1], [x2, y2], [x1, y2]];
const closed = (points) => [...points, points[0]];

function drawMarks(context) {
  if (view.line) strokePath(context, view.line, COLOURS.line, [8, 12]);
  context.font = "12px system-ui";
  for (const mark of view.marks) {
    const [isChosen, colour] = [mark.number === view.chosen, COLOURS[mark.state]];
    const [left, top] = toScreen(mark.box);
    context.fillStyle = colour;
    context.lineWidth = isChosen ? 2 : 1;
    strokePath(context, closed(cornersOf(mark.box)), colour, mark.state === "rejected" ? [3, 3] : []);
    context.setLineDash([]);
    const label = isChosen ? `${mark.number + 1} ${mark.name}` : mark.number + 1;
    Object.assign(context, { strokeStyle: "#000000a0", lineWidth: 3 }).strokeText(label, left, top - 6);
    context.fillText(label, left, top - 6);
    context.lineWidth = 1;
    if (!isChosen) continue;
    if (mark.outline) strokePath(context, closed(mark.outline), "#ffffff90");
    for (const [x, y] of cornersOf(mark.box).map(toScreen)) context.fillRect(x - 3, y - 3, 6, 6);
  }
  if (view.draft) strokePath(context, view.draft, COLOURS.line);
}

function lookAt([x1, y1, x2, y2], fill, mostZoom) {
  const [width, height] = viewSize();
  view.zoom = Math.min(mostZoom, (fill * width) / (x2 - x1), (fill * height) / (y2 - y1));
  view.x = (x1 + x2 - width / view.zoom) / 2;
  view.y = (y1 + y2 - height / view.zoom) / 2;
  redraw();
}

const fitFilm = () => (view.film.error ? redraw() : lookAt([0, 0, ...view.film.size], 0.98, 4));

function applyWindow() {
  const [level, width] = ["level", "window"].map((id) => byId(id).valueAsNumber);
  // CSS clips after each filter. On a light level this pair clips nothing inside the window; a dark one is inverted.
  const around = (middle) => `brightness(${0.5 / middle}) contrast(${(2 * middle) / width})`;
  byId("picture").style.filter = level > 0.5 ? around(level) : `invert(1) ${around(1 - level)} invert(1)`;
}

byId("view").addEventListener("wheel", (event) => {
  event.preventDefault();
  const [x, y] = toFilm(event);
  const zoom = Math.min(Math.max(view.zoom * Math.exp(-event.deltaY / 400), 0.01), 32);
  Object.assign(view, { x: x - ((x - view.x) * view.zoom) / zoom, y: y - ((y - view.y) * view.zoom) / zoom, zoom });
  redraw();
}, { passive: false });
new ResizeObserver(redraw).observe(byId("view"));
for (const id of ["level", "window"]) byId(id).addEventListener("input", applyWindow);
applyWindow();
