import { formData, get, idempotency, path, post, session } from "../api.js";
import { h } from "../dom.js";
import { count, percent } from "../format.js";
import { dialog, field, input, number, select, submit } from "../forms.js";
import { live } from "../live.js";
import { badge, card, empty, errorNote, heading, pager, progress, table, time, userText } from "../widgets.js";
import { lookFields } from "./new-job.js";

export function batchesPage(page, parameters) {
  const start = session.can("submitter") && h("button.primary", { type: "button", onclick: askForFeed }, "Run a feed");

  function render({ items, next_cursor }) {
    if (!items.length) return empty("No batches yet.", "A batch makes a video for each listing of a shop's export.");
    return [
      card(null, table({
        Feed: (batch) => h("a", { href: path`#/batches/${batch.id}` }, userText(batch.feed?.name ?? batch.id)),
        State: (batch) => badge(batch.state),
        Progress: (batch) => h("div.row", progress(batch.progress, "Progress"), percent(batch.progress)),
        Listings: (batch) => count(batch.total),
        Failed: (batch) => count(batch.counts.failed),
        ...(session.key.tenant ? {} : { Tenant: (batch) => batch.tenant }),
        Created: (batch) => time(batch.created_at),
      }, items)),
      pager("#/batches", parameters, next_cursor),
    ];
  }

  return [
    heading("Batches", "Whole catalogues, newest first.", start),
    live(page, () => get("/v1/batches", { cursor: parameters.cursor }), render, () => 2000),
  ];
}

async function askForFeed({ target }) {
  const keyFor = idempotency();

  async function run({ file, currency, limit, seconds, same_shop, withdraw_missing, ignored, ...look }) {
    const feed = { currency, ignore_columns: ignored?.split("|").map((name) => name.trim()).filter(Boolean) };
    const choices = { same_shop: Boolean(same_shop), withdraw_missing: Boolean(withdraw_missing) };
    const options = { ...look, ...choices, seconds: Number(seconds), limit: limit && Number(limit), feed };
    const key = keyFor([options, file.name, file.size, file.lastModified]);
    const batch = await post("/v1/batches", formData({ options: JSON.stringify(options), file }), key);
    location.hash = path`#/batches/${batch.id}`;
  }

  try {
    dialog("Run a feed", run, submit("Start"),
      field("Feed", input("file", { type: "file", required: true }), "A shop's product export, a merchant feed or a spreadsheet."),
      h("div.grid",
        field("Currency", input("currency", { maxlength: 3 }), "For prices that name none."),
        field("Only the first", number("limit", { min: 1, step: 1, value: 20 }), "Leave it empty to run them all."),
        field("Catalogue", input("catalogue", { maxlength: 255 }), "A name for each shop, if you have several."),
        field("Clashing ids", select("same_shop", [["", "Stop"], ["yes", "Same shop"]]), "If known ids are now other products."),
        field("Missing listings", select("withdraw_missing", [["", "Keep"], ["yes", "Withdraw"]]), "Known ones that this file lacks."),
        field("Ignore columns", input("ignored"), "Headings, with | between them."),
        lookFields(await get("/console/choices"))));
  } catch (error) {
    target.closest("header").after(errorNote(error));
  }
}
