// A job's attempts as bars of their stages, and the trail that they are drawn from.

import { segments } from "../charts.js";
import { h } from "../dom.js";
import { seconds, secondsBetween, words } from "../format.js";
import { table, time, userText } from "../widgets.js";

const HUES = { fetch: 200, normalize: 170, compress: 135, manifest: 80, render: 250, verify: 300, publish: 30 };
const REMOTE_HUES = { submit: 215, wait: 250, download: 170 };

const colour = (stage) => (stage === "queue" ? "var(--idle)" : `hsl(${HUES[stage] ?? REMOTE_HUES[stage] ?? 0} 62% 58%)`);

export function timeline(job, events) {
  const attempts = events.filter((event) => event.to_state === "running").map((start) => attempt(job, start, events));
  const longest = Math.max(...attempts.map(({ total }) => total));
  return [
    !attempts.length && h("p.muted", "No attempt has started."),
    attempts.map(({ title, parts, total }) => h("div.stack.tight", h("h3", title), segments(parts, seconds, total / longest))),
    // A page that redraws while the job runs would close this under the reader.
    h("details", { open: !job.finished_at },
      h("summary", `Audit trail (${events.length} events)`),
      table({
        At: (event) => time(event.at),
        Event: (event) => [event.type, event.detail.stage && h("span.muted", ` ${event.detail.stage}`)],
        Actor: (event) => userText(event.actor),
        Reason: (event) => words(event.reason),
      }, events)),
  ];
}

function attempt(job, start, events) {
  const own = events.filter((event) => event.execution_id === start.execution_id);
  const end = own.find((event) => event.detail.outcome);
  const ends = own.filter((event) => event.type === "stage.finished").map((event) => [event.detail.stage, event.at]);
  ends.push(end ? [end.detail.stage, end.at] : [job.stage, new Date()]);
  const spent = new Map([["queue", start.detail.queue_seconds]]);
  let since = start.at;
  for (const [stage, until] of ends) {
    spent.set(stage ?? "starting", (spent.get(stage) ?? 0) + secondsBetween(since, until));
    since = until;
  }
  return {
    title: `Attempt ${start.detail.attempt}: ${end ? words(end.detail.outcome) : "running"}`,
    parts: [...spent].map(([stage, size]) => [stage, colour(stage), size]),
    total: [...spent.values()].reduce((sum, size) => sum + size),
  };
}
