import { get, path, session } from "../api.js";
import { h } from "../dom.js";
import { capital, seconds, words } from "../format.js";
import { field, filters, input, select, submit } from "../forms.js";
import { live } from "../live.js";
import { card, empty, heading, jobBadge, jobLink, pager, progress, table, time } from "../widgets.js";

const STATES = ["queued", "running", "cancel_requested", "succeeded", "failed", "cancelled", "timed_out"];
const JOB_ID = /^job_[0-9a-f]+$/;

export function jobsPage(page, parameters) {
  const { state, batch_id, cursor } = parameters;
  const reference = parameters.reference?.trim();
  const newJob = session.can("submitter") && h("a.button.primary", { href: "#/new" }, "New job");

  async function load() {
    if (JOB_ID.test(reference)) return { items: [await get(path`/v1/jobs/${reference}`)] };
    return get("/v1/jobs", { reference, state, batch_id: batch_id?.trim(), cursor });
  }

  function render({ items, next_cursor }) {
    if (items.length) return [card(null, jobTable(items)), pager("#/jobs", parameters, next_cursor)];
    if (!reference && !state && !batch_id) return empty("No jobs yet.", "Each video that you ask for shows up here.");
    return empty("No job matches.", "A reference must match exactly. ", h("a", { href: "#/jobs" }, "Show all jobs"));
  }

  return [
    heading("Jobs", "Newest first, and kept up to date.", newJob),
    filters("#/jobs",
      field("Reference or job id", input("reference", { type: "search", value: reference, maxlength: 255 })),
      field("State", select("state", [["", "Any"], ...STATES], state)),
      field("Batch id", input("batch_id", { value: batch_id, maxlength: 64 })),
      submit("Find")),
    live(page, load, render, () => 1500),
  ];
}

function jobTable(jobs) {
  return table({
    Job: (job) => jobLink(job.id, job.reference),
    State: (job) => jobBadge(job),
    Detail: detail,
    Kind: (job) => capital(job.kind),
    ...(session.key.tenant ? {} : { Tenant: (job) => job.tenant }),
    Time: (job) => seconds(job.started_at && job.usage.seconds),
    Created: (job) => time(job.created_at),
  }, jobs);
}

function detail(job) {
  if (job.state === "running") return h("div.row", progress(job.progress, "Progress"), job.stage);
  return h("span.muted", job.outdated ? `outdated: ${words(job.outdated)}` : words(job.reason));
}
