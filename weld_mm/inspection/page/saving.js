// The reviewed films as a COCO file, for `weld-mm train --data` and `weld-mm inspect --review`.

function reviewedCoco(reviewed) {
  const [classes, images, annotations] = [[...run.classes], [], []];
  for (const film of reviewed) {
    const edits = editsOf(film);
    const id = images.length + 1;
    const earlierScale = film.scale_note.includes("set by the reviewer") ? film.scale[0] : null;
    images.push({
      id,
      file_name: film.name,
      width: film.size[0],
      height: film.size[1],
      frame: film.frame,
      // So that no split puts the films of one weld on two sides.
      film: film.facts.weld,
      sha256: film.sha256,
      reviewed: true,
      decision: edits.decision || null,
      weld_line: edits.line ?? (film.reviewed ? film.weld_line : null),
      pixel_size_mm: edits.scale ?? earlierScale,
    });
    for (const { name, box, outline, state, score } of marksOf(film)) {
      if (state === "rejected") continue;
      if (!classes.includes(name)) classes.push(name);
      const bbox = [box[0], box[1], box[2] - box[0], box[3] - box[1]].map((value) => Number(value.toFixed(2)));
      annotations.push({
        id: annotations.length + 1,
        image_id: id,
        category_id: classes.indexOf(name) + 1,
        bbox,
        area: bbox[2] * bbox[3],
        iscrowd: 0,
        // Not `score`, which marks a call that nobody has looked at.
        model_score: score,
        segmentation: outline ? [outline.flat()] : [],
      });
    }
  }
  const info = { weld_mm_version: run.cocoVersion, image_root: run.root, description: "Model-labelled, then reviewed" };
  return { info, images, annotations, categories: classes.map((name, place) => ({ id: place + 1, name })) };
}

function saveReviewed() {
  const reviewed = films.filter((film) => !film.error && editsOf(film).reviewed);
  const unfinished = films.filter((film) => !editsOf(film).reviewed && hasChangedFindings(film));
  if (!reviewed.length) return showAlert('No film is reviewed yet. Tick "I have checked the whole film" on each that is.');
  showAlert(unfinished.length ? `Edited but not ticked as checked, and so not saved: ${unfinished.map(filmTitle).join(", ")}` : "");
  // ASCII, since other tools open JSON in the locale's encoding.
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const text = JSON.stringify(reviewedCoco(reviewed)).replace(/[\u007f-\uffff]/g, escaped);
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  element("a", { href, download: "reviewed.coco.json" }).click();
}
