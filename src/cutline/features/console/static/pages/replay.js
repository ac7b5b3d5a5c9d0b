import { get } from "../api.js";
import { h } from "../dom.js";
import { bytes, capital, count, percent, plural, seconds, words } from "../format.js";
import { field, filters, number, submit } from "../forms.js";
import { live } from "../live.js";
import { card, empty, facts, figures, heading, jobLink, table } from "../widgets.js";

export function replayPage(page, parameters) {
  const { source_mb, output_mb, max_seconds, max_attempts, deadline_seconds, days = 30 } = parameters;
  const inBytes = (megabytes) => megabytes && Math.round(megabytes * 1e6);
  const limits = {
    max_source_bytes: inBytes(source_mb), max_output_bytes: inBytes(output_mb), max_seconds, max_attempts, deadline_seconds,
  };
  const limit = (label, name, step) => field(label, number(name, { value: parameters[name], ...(step && { step }) }));
  return [
    heading("Policy replay", "What tighter limits would have stopped. It changes nothing, and forecasts no spending."),
    filters("#/replay",
      limit("Sources, MB", "source_mb"),
      limit("Output, MB", "output_mb"),
      limit("Running time, s", "max_seconds"),
      limit("Attempts", "max_attempts", 1),
      limit("Deadline, s", "deadline_seconds"),
      field("Last days", number("days", { value: days, required: true })),
      submit("Replay")),
    Object.values(limits).some((value) => value !== undefined)
      ? live(page, () => get("/v1/policy/replay", { ...limits, days }), report)
      : empty("Propose at least one limit.", "Recorded jobs are then run through it."),
  ];
}

function report(replay) {
  if (!replay.jobs) return empty("There is nothing to replay.", "No job of this kind ended in the period.");
  const tally = (counts) => facts(Object.fromEntries(Object.entries(counts).map(([name, jobs]) => [capital(name), count(jobs)])));
  return [
    figures(
      ["Would have stopped", count(replay.would_stop), `${percent(replay.stop_share)} of those that can be judged`],
      ["Would have passed", count(replay.would_pass), `of ${plural(replay.jobs, "job")}`],
      ["Unknown", count(replay.unknown), "cut short before the limit"],
      ["Videos lost", count(replay.videos_lost), "that did succeed"]),
    Object.entries(replay.by_class).filter(([, counts]) => counts.disproportionate).map(([name, counts]) =>
      h("p.note.bad", `The class ${name} is hit out of proportion: ${percent(counts.stop_share)} of its jobs, `
        + `against ${percent(counts.others_share)} of the others.`)),
    h("div.halves", card("By class", breakdown("Class", replay.by_class)), card("By tenant", breakdown("Tenant", replay.by_tenant))),
    h("div.halves",
      replay.would_stop > 0 && card("Stopped at", tally(replay.by_stage)),
      replay.unknown > 0 && card("Unknown, because of", tally(replay.unknown_by_cause))),
    replay.examples.length > 0 && card("Examples", examples(replay.examples)),
  ];
}

function breakdown(name, groups) {
  return table({
    [name]: ([group]) => group,
    Jobs: ([, counts]) => count(counts.jobs),
    Stopped: ([, counts]) => `${count(counts.would_stop)} (${percent(counts.stop_share)})`,
    Unknown: ([, counts]) => count(counts.unknown),
  }, Object.entries(groups));
}

function examples(jobs) {
  const unit = ({ reason }) => (reason.includes("byte") ? bytes : reason.includes("attempt") ? count : seconds);
  return table({
    Job: (job) => jobLink(job.job_id, job.reference),
    Class: (job) => job.content_class,
    Limit: (job) => words(job.reason),
    Stage: (job) => job.stage,
    Used: (job) => `${unit(job)(job.used)} of ${unit(job)(job.limit)}`,
  }, jobs);
}
