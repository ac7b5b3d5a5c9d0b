// The library, as a grid of posters.

import { get, path, query } from "../../core/api.js";
import { plural, position } from "../../core/format.js";
import { resource } from "../../core/resource.js";
import { here, route } from "../../core/route.js";
import { session } from "../../core/session.js";
import { h } from "../../core/view.js";
import { button, linkButton } from "../../ui/buttons.js";
import { Filters } from "../../ui/fields.js";
import { jobBadge, posterUrl } from "../../ui/jobs.js";
import { empty, heading, loaded, note, pager, userText } from "../../ui/layout.js";
import { gallery, tile } from "../../ui/media.js";
import { askForClips } from "./adding.js";
import { isSearching, SOURCES, searchFields, searchParameters } from "./search.js";

const PER_PAGE = 40;
const MATCHES_SHOWN = 3;

export function LibraryPage(_, life) {
  const results = resource(life, (signal) => get("/v1/search", { ...searchParameters(), limit: PER_PAGE }, { signal }));
  const add = () =>
    session.can("submitter") &&
    button("Add clips", () => askForClips(results.reload), { kind: "primary", symbol: "upload" });
  return () => [
    heading("Library", { about: "Search what videos and clips show, say and are called." }, add()),
    h(Filters, { fields: searchFields, text: "Search" }),
    loaded(results, ({ items, next_cursor, not_analysed, unreadable }) => [
      unsearched(not_analysed, unreadable),
      items.length ? gallery(items.map(ratioOf), items.map(hitTile)) : nothing(),
      pager(next_cursor),
    ]),
  ];
}

function unsearched(clips, unreadable) {
  const cause = unreadable.length
    ? `the text model is not known to read ${unreadable.join(", ")}`
    : "an analysis is waiting, failed or is turned off";
  const link = (value, text) => h("a", { href: here({ not_analysed: value }) }, text);
  if (route.parameters.not_analysed)
    return note("warn", "These could not be fully searched. ", link(null, "Back to the matches"));
  return (
    clips > 0 &&
    isSearching() &&
    note("warn", `${plural(clips, "clip")} could not be fully searched: ${cause}. `, link(true, "Show them"))
  );
}

function nothing() {
  if (!isSearching())
    return empty(
      "library",
      "The library is empty.",
      "Every video that is made comes here, beside the clips that you add.",
    );
  return empty(
    "search",
    "No clip matches.",
    "That is no proof of absence: models miss things.",
    linkButton("Show all", "#/library"),
  );
}

const ratioOf = ({ aspect }) => aspect.split(":").reduce((width, height) => width / height) || 4 / 5;

function hitTile(hit) {
  const href = path`#/library/${hit.id}`;
  const isMarked = hit.outdated || (hit.review && hit.review !== "approved");
  const match = ({ text, source, start }) =>
    h(
      "li",
      start != null && [
        h("a", { href: href + query({ at: start }), "aria-label": `Play from ${position(start)}` }, position(start)),
        " ",
      ],
      source === "meaning"
        ? h("span.muted", "Fits the description")
        : [h("span.muted", `${SOURCES[source]}: `), userText(text)],
    );
  return tile(
    {
      key: hit.id,
      href,
      src: posterUrl(hit.job_id),
      title: hit.name,
    },
    h(
      "small.muted",
      `${position(hit.seconds)} · ${hit.aspect} · `,
      new Date(hit.created_at).toLocaleDateString(undefined, { dateStyle: "medium" }),
    ),
    hit.matches.length > 0 && h("ul.matches", hit.matches.slice(0, MATCHES_SHOWN).map(match)),
    isMarked && h("div.foot", jobBadge(hit)),
  );
}
