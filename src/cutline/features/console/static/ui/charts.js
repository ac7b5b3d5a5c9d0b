// Bar charts, made of plain elements so that they fit any width.

import { moment } from "../core/time.js";
import { h } from "../core/view.js";

function legend(entries) {
  return h(
    "ul.legend",
    entries.map(([colour, text]) => h("li", h("span.swatch", { style: { background: colour } }), text)),
  );
}

// One column for each point in time. `series` is [name, colour, value of a point], stacked from the bottom.
export function columns(title, points, series, format) {
  const values = points.map((point) => series.map(([, , value]) => value(point) ?? 0));
  const peak = Math.max(...values.map((parts) => parts.reduce((sum, part) => sum + part, 0)));
  if (!peak) return h("p.muted.no-data", "Nothing to show in this period.");
  const describe = (index) =>
    [moment(points[index].start), ...series.map(([name], part) => `${name}: ${format(values[index][part])}`)].join(
      "\n",
    );
  const day = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };
  const edge = (point) => h("span", new Date(point.start).toLocaleString(undefined, day));
  return h(
    "figure.chart",
    h("span.muted", format(peak)),
    h(
      "div.columns",
      { role: "img", "aria-label": `${title}. The peak is ${format(peak)}.` },
      values.map((parts, index) =>
        h(
          "div",
          { title: describe(index) },
          parts.map((value, part) =>
            h("span", { style: { height: `${(100 * value) / peak}%`, background: series[part][1] } }),
          ),
        ),
      ),
    ),
    h("div.axis.muted", edge(points[0]), edge(points.at(-1))),
    series.length > 1 && legend(series.map(([name, colour]) => [colour, name])),
  );
}

// One bar, divided into [name, colour, size] parts, filling `share` of the width.
export function segments(parts, format, share = 1) {
  const shown = parts.filter(([, , size]) => size > 0);
  const total = shown.reduce((sum, [, , size]) => sum + size, 0);
  return h(
    "div.stack.tight",
    h(
      "div.segments",
      { style: { width: `${Math.max(share, 0.02) * 100}%` } },
      shown.map(([name, colour, size]) =>
        h("span", { title: name, style: { "flex-grow": size / total, background: colour } }),
      ),
    ),
    legend(shown.map(([name, colour, size]) => [colour, `${name} ${format(size)}`])),
  );
}
