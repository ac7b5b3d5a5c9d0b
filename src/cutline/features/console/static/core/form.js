// What a form holds: its values, what is wrong with them, and whether it is being sent.

import { wasAborted } from "./api.js";
import { bytes } from "./format.js";
import { afterDraw, redraw } from "./view.js";

// The API's words for a mistake, and the form's.
const REWORDINGS = [
  [/^Field required|^String should have at least 1 character/, "Fill this in"],
  [/^Input should be a valid integer.*/, "Write a whole number"],
  [/^Input should be a valid (number|decimal).*/, "Write a number"],
  [/^Input should be greater than or equal to/, "Write at least"],
  [/^Input should be less than or equal to/, "Write at most"],
  [/^Input should be greater than/, "Write more than"],
  [/^(String|Value|List|Tuple) should have at most (\d+ \w+).*/, "Use at most $2"],
  [/^was_price and price_from need a price/, "Give the price too"],
  [/^wanted a was_price above the price ([\d.]+).*/, "Write an old price above the price of $1"],
  [/^budget\.\w+ may be at most ([\d,]+).*/, "Write at most $1"],
  [/^(The field \w+: |job:\w+: )?[Ww]anted (.*), got .*/, "Write $2"],
];

let forms = 0;

export class Form {
  errors = {};
  failure = null; // An error that belongs to no field.
  busy = false;
  labels = new Map(); // Each field enters its own as it is drawn.
  id = `form-${++forms}`;

  // Name each value by its path in the request, such as "budget.max_seconds", and its errors will find it.
  // `blame(problem)` may name the field for an error in which the API names none.
  constructor(values = {}, { blame } = {}) {
    Object.assign(this, { values, blame });
  }

  set(name, value) {
    this.values[name] = value;
    delete this.errors[name];
    redraw();
  }

  // The values that are filled in, trimmed, and nested by the dots in their names.
  get body() {
    const body = {};
    for (const [name, given] of Object.entries(this.values)) {
      const value = typeof given === "string" ? given.trim() : given;
      if (value == null || value === "") continue;
      const steps = name.split(".");
      let parent = body;
      for (const step of steps.slice(0, -1)) {
        if (!Object.hasOwn(parent, step)) parent[step] = {};
        parent = parent[step];
      }
      parent[steps.at(-1)] = value;
    }
    return body;
  }

  // Runs `send(body)` unless it is already running, and takes the user to whatever is wrong.
  async submit(element, send) {
    if (this.busy) return;
    const invalid = [...element.elements].filter((control) => control.willValidate && !control.validity.valid);
    this.errors = Object.fromEntries(invalid.map((control) => [control.name, complaint(control)]));
    this.failure = null;
    this.busy = true;
    try {
      if (!invalid.length) await send(this.body);
    } catch (error) {
      if (!wasAborted(error)) Object.assign(this, this.sort(error));
    }
    this.busy = false;
    afterDraw(() => reveal(element.querySelector("[aria-invalid=true], .failure")));
  }

  // A problem as {errors, failure}: beside the fields that it names, and the rest as one message.
  sort(problem) {
    const named = problem.errors?.length ? problem.errors : [{ field: "", detail: problem.message }];
    const errors = {};
    const others = [];
    for (const { field, detail } of named) {
      const path = field.replace(/^(body|query|path)(\.|$)/, "");
      const name = this.fieldFor(path, this.blame?.({ ...problem, field: path, message: detail }) ?? "");
      if (name) errors[name] ??= name.endsWith("_bytes") ? withSizes(reworded(detail)) : reworded(detail);
      else others.push(path ? `${sentence(path.replaceAll(/[._]/g, " "))}: ${reworded(detail)}` : reworded(detail));
    }
    return { errors, failure: others.join(" ") || null };
  }

  // A problem in one line, for showing away from the fields.
  explain(problem) {
    const { errors, failure } = this.sort(problem);
    const named = Object.entries(errors).map(([name, text]) => `${this.labels.get(name)}: ${text}`);
    return [...named, failure].filter(Boolean).join(" ");
  }

  // The field at `path`, or else the one that is blamed, or else the nearest that holds either.
  fieldFor(path, blamed) {
    const holders = (name) =>
      name.split(".").map((_, dropped, steps) => steps.slice(0, steps.length - dropped).join("."));
    const names = [path, ...holders(blamed), ...holders(path)];
    return names.find((name) => this.labels.has(name) && document.getElementById(this.idOf(name)));
  }

  idOf(name) {
    return `${this.id}-${name}`;
  }
}

const sentence = (text) => text.replace(/^[a-z](?=[a-z]*( |$))/, (letter) => letter.toUpperCase());

function reworded(detail) {
  const text = REWORDINGS.reduce((result, [theirs, ours]) => result.replace(theirs, ours), detail);
  return sentence(/[.?]$/.test(text) ? text : `${text}.`);
}

const withSizes = (text) => text.replace(/\d[\d,]{3,}/g, (amount) => bytes(Number(amount.replaceAll(",", ""))));

function complaint({ validity, type, min, max, title, validationMessage }) {
  if (validity.valueMissing && !validity.badInput) return type.startsWith("select") ? "Choose one." : "Fill this in.";
  if (validity.patternMismatch && title) return title;
  if (type === "datetime-local" && validity.rangeUnderflow) return "Choose a later time.";
  if (type !== "number") return validationMessage;
  if (validity.rangeUnderflow) return `Write at least ${min}.`;
  if (validity.rangeOverflow) return `Write at most ${max}.`;
  return validity.stepMismatch ? "Write a whole number." : "Write a number.";
}

function reveal(element) {
  for (let fold = element?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  element?.focus({ preventScroll: true });
  element?.scrollIntoView({ block: "center" });
}
