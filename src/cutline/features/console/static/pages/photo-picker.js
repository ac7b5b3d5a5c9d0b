// Photos that are dropped or chosen, in the order in which the video shows them.

import { formData, post } from "../api.js";
import { fill, h, refill } from "../dom.js";
import { userText } from "../widgets.js";

const MAX_PHOTOS = 50;
const SUFFIXES = /\.(avif|bmp|gif|hei[cf]|hif|jfif|jpe?g?|mpo|png|tiff?|webp)$/i;
const naturally = new Intl.Collator(undefined, { numeric: true });

export function photoPicker(page) {
  const photos = [];
  const list = h("ol.photos");
  const status = h("p.muted", { role: "status" });
  const chooser = h("input", { type: "file", multiple: true, accept: "image/*,.heic,.heif", "aria-label": "Photos" });
  const zone = h("label.drop", chooser, h("strong", "Drop photos here"), h("span.muted", "or choose them"));

  function add(files) {
    const isPhoto = (file) => !file.name.startsWith(".") && (file.type.startsWith("image/") || SUFFIXES.test(file.name));
    for (const file of files.filter(isPhoto).sort((a, b) => naturally.compare(a.name, b.name))) {
      photos.push({ file, preview: URL.createObjectURL(file) });
    }
    const others = files.filter((file) => !isPhoto(file)).map((file) => file.name);
    fill(status, others.length > 0 && `Left out, since they are not images: ${others.join(", ")}`);
    draw();
  }

  function draw() {
    const button = (text, label, change) =>
      h("button", { type: "button", "aria-label": label, onclick: () => { change(); draw(); } }, text);
    refill(list, photos.map(({ file, preview }, index) => h("li",
      h("img", { src: preview, alt: "" }),
      h("small", userText(file.name)),
      h("div.row",
        index > 0 && button("←", `Move ${file.name} earlier`, () => photos.splice(index - 1, 0, ...photos.splice(index, 1))),
        button("✕", `Remove ${file.name}`, () => URL.revokeObjectURL(photos.splice(index, 1)[0].preview))))));
  }

  // Returns the ids. A second try uploads only what the first did not.
  async function upload() {
    if (!photos.length) throw new Error("Add at least one photo.");
    if (photos.length > MAX_PHOTOS) throw new Error(`A video takes at most ${MAX_PHOTOS} photos.`);
    const chosen = [...photos];
    try {
      for (const [index, photo] of chosen.entries()) {
        fill(status, `Uploading ${index + 1} of ${chosen.length}…`);
        photo.id ??= (await post("/v1/images?precompute=false", formData({ file: photo.file }))).id;
      }
    } finally {
      fill(status);
    }
    return chosen.map((photo) => photo.id);
  }

  chooser.addEventListener("change", () => {
    add([...chooser.files]);
    chooser.value = "";
  });
  // The whole window takes the drop, so that a near miss does not open the photo in place of the form.
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") add([...event.dataTransfer.files]);
    }, { signal: page });
  }
  page.addEventListener("abort", () => photos.forEach((photo) => URL.revokeObjectURL(photo.preview)));
  return { element: h("div.stack.tight", zone, list, status), upload };
}
