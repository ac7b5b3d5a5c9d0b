// The pieces that pages show data with.

import { path, query } from "./api.js";
import { h } from "./dom.js";
import { capital, moment } from "./format.js";

export function heading(title, subtitle, ...actions) {
  return h("header.heading",
    h("div", h("h1", { tabindex: -1, dir: "auto" }, title), subtitle && h("p.muted", subtitle)),
    h("div.row", actions));
}

export const card = (title, ...content) => h("section.card", title && h("h2", title), content);
export const badge = (state) => h(`span.badge.${state}`, capital(state));
// A job that ran out of attempts or budget has the state `cancelled`, but nobody wanted that.
const BREACHES = ["attempt_budget", "elapsed_time_budget", "source_byte_budget", "output_byte_budget"];
export function jobBadge({ state, reason }) {
  if (state !== "cancelled" || !BREACHES.includes(reason)) return badge(state);
  return h("span.badge.failed", reason === "attempt_budget" ? "Out of attempts" : "Over budget");
}

export const time = (iso) => h("time", { datetime: iso, title: iso }, moment(iso));
export const userText = (text) => h("bdi", text);

export function jobLink(id, reference) {
  return h("a", { href: path`#/jobs/${id}` }, reference ? userText(reference) : h("code", id));
}

export const empty = (title, ...advice) => h("div.empty", h("strong", title), h("p.muted", advice));

export function errorNote(error, retry) {
  return h("div.note.bad", { role: "alert" },
    h("span", error.message),
    retry && h("button", { type: "button", onclick: retry }, "Try again"));
}

// Each column maps a heading to a function of the row. On a phone, rows become cards labelled by them.
export function table(columns, rows) {
  const entries = Object.entries(columns);
  return h("div.table", h("table",
    h("thead", h("tr", entries.map(([name]) => h("th", { scope: "col" }, name)))),
    h("tbody", rows.map((row) => h("tr",
      entries.map(([name, cell]) => h("td", { "data-label": name }, h("div", cell(row)))))))));
}

export function facts(pairs) {
  const known = Object.entries(pairs).filter(([, value]) => value || value === 0);
  return h("dl.facts", known.map(([name, value]) => h("div", h("dt", name), h("dd", value))));
}

export function figures(...items) {
  return h("dl.figures", items.map(([name, value, remark]) =>
    h("div.card", h("dt", name), h("dd", value), remark && h("dd.muted", remark))));
}

export const progress = (share, label) => h("progress", { value: share, max: 1, "aria-label": label });

export function meter(name, used, limit, format, isBreached = used > limit) {
  return h(isBreached ? "div.meter.over" : "div.meter",
    h("span", name),
    h("span.muted", `${format(used)} of ${format(limit)}`),
    progress(Math.min(1, used / limit), name));
}

export function pager(route, parameters, nextCursor) {
  const link = (cursor, text) => h("a.button", { href: route + query({ ...parameters, cursor }) }, text);
  if (!parameters.cursor && !nextCursor) return null;
  return h("nav.row", { "aria-label": "Pages" },
    parameters.cursor && link(null, "First page"),
    nextCursor && link(nextCursor, "Next page"));
}
