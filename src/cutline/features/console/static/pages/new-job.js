import { get, idempotency, path, post, query, session } from "../api.js";
import { h } from "../dom.js";
import { field, form, input, number, select, submit } from "../forms.js";
import { live } from "../live.js";
import { card, empty, heading } from "../widgets.js";
import { photoPicker } from "./photo-picker.js";

export function newJobPage(page, { from }) {
  if (!session.can("submitter")) return [heading("New job"), empty("This key can only look.", "Ask for a submitter's key.")];
  const tab = (value, text) => h("a", { href: `#/new${query({ from: value })}`, "aria-current": from === value && "page" }, text);
  return [
    heading("New job", !session.key.tenant && "It will belong to the tenant default."),
    h("nav.tabs", { "aria-label": "Kind of job" }, tab(undefined, "From photos"), tab("prompt", "From a prompt")),
    live(page, () => get("/console/choices"), (choices) => (from === "prompt" ? promptForm(choices) : photoForm(page, choices))),
  ];
}

function creator() {
  const keyFor = idempotency();
  return async (request) => {
    location.hash = path`#/jobs/${(await post("/v1/jobs", request, keyFor(request))).id}`;
  };
}

export function lookFields({ presets, templates }) {
  return [
    field("Format", select("preset", presets, "vertical")),
    field("Template", select("template", templates)),
    field("Seconds", number("seconds", { value: 12, min: 1, max: 600, required: true })),
  ];
}

const referenceField = () => field("Reference", input("reference", { maxlength: 255 }), "Such as the listing's id.");

function photoForm(page, choices) {
  const photos = photoPicker(page);
  const create = creator();

  async function send(values) {
    const images = (await photos.upload()).map((id) => ({ id }));
    await create({ kind: "promo", ...values, seconds: Number(values.seconds), images });
  }

  return card(null, form(send,
    photos.element,
    field("Title", input("title", { maxlength: 500, dir: "auto" })),
    h("div.grid",
      field("Price", input("price", { inputmode: "decimal", placeholder: "49.90" })),
      field("Currency", input("currency", { value: "USD", maxlength: 3 })),
      field("Locale", input("locale", { value: "en_US", maxlength: 35 }), "How the price is written."),
      lookFields(choices)),
    referenceField(),
    h("div.row", submit("Make the video"))));
}

function promptForm({ providers }) {
  if (!providers.length) {
    return empty("No provider is set up.", "Add a ", h("code", "[providers.NAME]"), " table to the settings file.");
  }
  const create = creator();
  const numeric = (value) => value && Number(value);
  const send = ({ seconds, deadline_seconds, ...values }) =>
    create({ kind: "generate", ...values, seconds: numeric(seconds), deadline_seconds: numeric(deadline_seconds) });

  return card(null, form(send,
    field("Prompt", h("textarea", { name: "prompt", rows: 4, required: true, dir: "auto" })),
    h("div.grid",
      field("Provider", select("provider", providers.map((name) => [name, name]))),
      field("Model", input("model"), "By default, the provider's."),
      field("Aspect", select("aspect", [["", "The model's own"], "16:9", "9:16", "1:1"])),
      field("Seconds", number("seconds")),
      field("Deadline in seconds", number("deadline_seconds"), "By default, learned from earlier clips.")),
    referenceField(),
    h("div.row", submit("Buy the clip"))));
}
