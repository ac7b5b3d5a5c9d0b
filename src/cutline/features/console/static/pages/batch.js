import { get, path, post, query, session } from "../api.js";
import { segments } from "../charts.js";
import { h } from "../dom.js";
import { bytes, capital, count, seconds, words } from "../format.js";
import { cancelButton, confirmButton } from "../forms.js";
import { live } from "../live.js";
import { badge, card, facts, heading, jobLink, meter, pager, table, time, userText } from "../widgets.js";

const COLOURS = { succeeded: "good", started: "accent", failed: "bad", invalid: "bad", timed_out: "warn", cancelled: "muted" };
const PAUSES = {
  failing_alike: "It paused itself, since its latest jobs all failed in the same way. Mend the cause, then retry the failures.",
  storage_full: "It paused itself, since the tenant's quota for videos is used up. Delete some, then resume it.",
};

export function batchPage(page, parameters, id) {
  const url = path`/v1/batches/${id}`;
  const route = path`#/batches/${id}`;
  const load = () => Promise.all([get(url), get(`${url}/items`, { state: parameters.state, cursor: parameters.cursor })]);
  const act = (verb) => async (body) => {
    await post(`${url}/${verb}`, body);
    await view.reload();
  };

  function actions({ state, counts, created_by }) {
    if (!session.canStop(created_by)) return null;
    return [
      state === "running" && confirmButton("Pause", "Running jobs finish, and no more start.", act("pause")),
      state === "paused" && confirmButton("Resume", "Waiting listings start again.", act("resume")),
      ["finished", "paused"].includes(state) && counts.failed > 0
        && confirmButton("Retry failures", "Each gets a new job, and waiting listings start again.", act("retry")),
      ["running", "paused"].includes(state)
        && cancelButton("batch", "Running jobs stop, and no more start. Finished videos stay.", act("cancel")),
    ];
  }

  function render([batch, { items, next_cursor }]) {
    const counts = Object.entries(batch.counts).filter(([, size]) => size);
    const tab = (state, text) =>
      h("a", { href: route + query({ state }), "aria-current": parameters.state === state && "page" }, text);
    return [
      heading(batch.feed?.name ?? "Batch", h("code", batch.id), badge(batch.state), actions(batch),
        h("a.button", { href: `${url}/results`, download: true }, "Results CSV")),
      batch.state === "paused" && Object.hasOwn(PAUSES, batch.reason) && h("p.note.bad", PAUSES[batch.reason]),
      batch.feed?.warnings.map((warning) => h("p.note", warning)),
      h("div.halves",
        card("Progress",
          segments(counts.map(([state, size]) => [words(state), `var(--${COLOURS[state] ?? "idle"})`, size]), count),
          spending(batch),
          h("a", { href: `#/jobs${query({ batch_id: batch.id })}` }, "Its jobs")),
        card("History", batch.note && h("p", userText(batch.note)), batch.events.map((event) =>
          h("p", capital(event.type.split(".").at(-1)), event.reason && ` (${words(event.reason)})`,
            h("small.muted.block", time(event.at), " · ", userText(event.actor)))))),
      h("nav.tabs", { "aria-label": "Listings by state" },
        tab(undefined, `All ${count(batch.total)}`), counts.map(([state, size]) => tab(state, `${capital(state)} ${count(size)}`))),
      card(null, items.length ? listings(items) : h("p.muted", "No listing is in this state.")),
      pager(route, parameters, next_cursor),
    ];
  }

  const view = live(page, load, render, ([batch]) => (batch.finished_at && !batch.counts.started ? null : 1500));
  return view;
}

function spending({ spent, ceiling }) {
  const against = (name, used, limit, format) => (limit ? meter(name, used, limit, format) : facts({ [name]: format(used) }));
  return [
    against("Running time", spent.seconds, ceiling.max_seconds, seconds),
    against("Bytes", spent.bytes, ceiling.max_bytes, bytes),
  ];
}

function listings(items) {
  return table({
    Row: (item) => item.row,
    Listing: (item) => (item.job_id ? jobLink(item.job_id, item.reference) : userText(item.reference)),
    Title: (item) => userText(item.title),
    Price: (item) => item.price && `${item.price_from ? "from " : ""}${item.price} ${item.currency ?? "(not shown)"}`,
    State: (item) => badge(item.state),
    Detail: (item) => [
      h("span.muted", item.outdated ? `Outdated: ${words(item.outdated)}` : item.message ?? words(item.reason)),
      item.warnings.map((warning) => h("small.muted.block", userText(warning.message))),
    ],
  }, items);
}
