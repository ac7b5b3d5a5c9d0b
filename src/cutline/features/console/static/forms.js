// Forms and dialogs.

import { query } from "./api.js";
import { fill, h } from "./dom.js";
import { capital } from "./format.js";
import { errorNote } from "./widgets.js";

let fields = 0;

export function field(label, control, hint) {
  control.id = `field-${++fields}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h("div.field",
    h("label", { for: control.id }, label),
    control,
    hint && h("small.muted", { id: `${control.id}-hint` }, hint));
}

export const input = (name, attributes = {}) => h("input", { name, autocomplete: "off", ...attributes });
export const number = (name, attributes) => input(name, { type: "number", min: 0, step: "any", ...attributes });
export const submit = (text, kind = "primary") => h(`button.${kind}`, { type: "submit" }, text);

// Options are values, or [value, label] pairs.
export function select(name, options, chosen) {
  return h("select", { name }, options.map((option) => {
    const [value, label] = Array.isArray(option) ? option : [option, capital(option)];
    return h("option", { value, selected: value === chosen }, label);
  }));
}

// Calls `action` with the fields that are filled in, and shows what it throws.
export function form(action, ...content) {
  const trouble = h("div");
  const element = h("form.stack", content, trouble);
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    fill(trouble);
    try {
      await action(Object.fromEntries([...new FormData(element)].filter(([, value]) => value !== "")));
    } catch (error) {
      fill(trouble, errorNote(error));
    } finally {
      element.ariaBusy = "false";
    }
  });
  return element;
}

// A form whose fields go into the address, so that its result can be linked to and the back button works.
export function filters(route, ...content) {
  return form((values) => { location.hash = route + query(values); }, h("div.filters", content));
}

export function dialog(title, action, confirm, ...content) {
  const back = h("button", { type: "button", onclick: () => box.close() }, "Go back");
  const box = h("dialog", { "aria-label": title, onclose: () => box.remove() },
    h("h2", title),
    form(async (values) => { await action(values); box.close(); }, content, h("div.row", confirm, back)));
  document.body.append(box);
  box.showModal();
}

export function cancelButton(noun, consequence, cancel) {
  const reasons = ["wrong_price", "wrong_photos", "seller_request", "duplicate", "taking_too_long", "other"];
  const ask = () => dialog(`Cancel this ${noun}?`, cancel, submit("Confirm cancellation", "danger"),
    h("p.muted", consequence),
    field("Reason", select("reason", reasons), "It goes into the audit trail, with your key's name."),
    field("Note", h("textarea", { name: "note", maxlength: 1000, rows: 3 }), "Optional."));
  return h("button.danger", { type: "button", onclick: ask }, `Cancel ${noun}`);
}

export function confirmButton(text, consequence, action) {
  const ask = () => dialog(`${text}?`, action, submit("Confirm"), h("p.muted", consequence));
  return h("button", { type: "button", onclick: ask }, text);
}
