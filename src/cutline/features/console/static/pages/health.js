import { get, path, post, query, session } from "../api.js";
import { columns } from "../charts.js";
import { h } from "../dom.js";
import { bytes, capital, count, percent, seconds, words } from "../format.js";
import { confirmButton } from "../forms.js";
import { live } from "../live.js";
import { card, facts, figures, heading, jobLink, table, time } from "../widgets.js";

const PERIODS = { 6: "6 hours", 24: "24 hours", 168: "7 days", 720: "30 days" };
const RESULTS = { succeeded: "good", cancelled: "idle", over_budget: "warn", timed_out: "accent", failed: "bad" };

const sum = (values) => values.reduce((total, value) => total + value, 0);

export function healthPage(page, { hours = "24" }) {
  const load = async () => {
    const [stats, series, alerts] = await Promise.all([
      get("/v1/stats", { hours }), get("/v1/stats/series", { hours }), get("/v1/alerts"),
    ]);
    return { stats, points: series.items, alerts };
  };

  async function clear(alert) {
    await post(path`/v1/alerts/${alert.id}/clear`);
    await view.reload();
  }

  const view = live(page, load, ({ stats, points, alerts }) => [
    !stats.complete && h("p.note", "The latest jobs are still being counted."),
    alertList(alerts, clear),
    summary(stats),
    charts(points),
    h("div.halves", card("Right now", levels(stats.now)), card("Why jobs did not succeed", reasons(stats.reasons))),
    stats.by_stage.length > 0 && card("Where most time went", stages(stats.by_stage)),
    stats.remote.length > 0 && card("Remote clips", remote(stats.remote)),
  ], () => 10000);

  return [
    heading("Health", "Of the jobs that ended in this period.", h("a.button", { href: "/v1/usage.csv", download: true }, "Usage CSV")),
    h("nav.tabs", { "aria-label": "Period" }, Object.entries(PERIODS).map(([value, text]) =>
      h("a", { href: `#/health${query({ hours: value })}`, "aria-current": value === hours && "page" }, text))),
    view,
  ];
}

function alertList({ items, next_cursor }, clear) {
  if (!items.length) return h("p.note.good", "No open alerts.");
  return card("Alerts",
    items.map((alert) => h("div.note.bad",
      h("div",
        h("strong", capital(alert.kind)),
        h("p", alert.message),
        h("small.muted", time(alert.raised_at), alert.job_id && [" · ", jobLink(alert.job_id)])),
      session.can("operator") && confirmButton("Clear", "Do this once it has been dealt with.", () => clear(alert)))),
    next_cursor && h("p.muted", "There are more: ", h("code", "cutline alerts"), " lists them all."));
}

function summary({ outcomes, queue_seconds, run_seconds, cancel_seconds }) {
  const typical = (name, measure) => [name, seconds(measure.p50), `p95 ${seconds(measure.p95)}`];
  return figures(
    ["Jobs", count(outcomes.jobs), `${count(outcomes.succeeded)} succeeded`],
    ["Error rate", percent(outcomes.error_rate), `${count(outcomes.cancelled)} cancels are not errors`],
    typical("Queue delay", queue_seconds),
    typical("Running time", run_seconds),
    typical("Time to cancel", cancel_seconds));
}

function charts(points) {
  const chart = (title, series, format) => card(title, columns(title, points, series, format));
  const slowest = (title, measure) => chart(`${title}, p95`, [["p95", "var(--accent)", (point) => point[measure].p95]], seconds);
  return h("div.halves",
    chart("Jobs", Object.entries(RESULTS).map(([result, colour]) =>
      [words(result), `var(--${colour})`, (point) => point.outcomes[result]]), count),
    slowest("Time to cancel", "cancel_seconds"),
    slowest("Queue delay", "queue_seconds"),
    slowest("Running time", "run_seconds"));
}

function levels(now) {
  const inState = (state) => sum(Object.values(now.jobs).map((states) => states[state] ?? 0));
  return facts({
    Queued: inState("queued"),
    Running: inState("running"),
    "Longest wait": seconds(Math.max(0, ...Object.values(now.longest_wait_seconds))),
    "Stuck while cancelling": sum(now.stuck_cancels.map((group) => group.jobs)),
    "Not yet cleaned up": now.unswept_executions,
    "Unresolved remote jobs": sum(Object.values(now.unresolved_remote_jobs)),
    "Late results kept": now.stored_late_results,
  });
}

function reasons(rows) {
  if (!rows.length) return h("p.muted", "There was no such job.");
  return table({ Reason: (row) => words(row.reason), Stage: (row) => row.stage, Jobs: (row) => count(row.jobs) }, rows.slice(0, 8));
}

function stages(rows) {
  return table({
    Stage: (row) => capital(row.stage),
    Class: (row) => row.content_class,
    Policy: (row) => h("code", row.policy_version),
    Runs: (row) => count(row.seconds.count),
    Median: (row) => seconds(row.seconds.p50),
    p95: (row) => seconds(row.seconds.p95),
    Bytes: (row) => bytes(row.bytes.total),
    "Cancel p95": (row) => seconds(row.cancel_seconds.p95),
  }, rows.toSorted((a, b) => b.seconds.total - a.seconds.total).slice(0, 12));
}

function remote(rows) {
  return table({
    Provider: (row) => row.provider,
    Length: (row) => row.length,
    Format: (row) => row.format,
    Bought: (row) => count(row.purchases),
    "Timed out": (row) => count(row.timed_out),
    Median: (row) => seconds(row.seconds.p50),
    p95: (row) => seconds(row.seconds.p95),
  }, rows);
}
