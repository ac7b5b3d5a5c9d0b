// What a reader of a job's page must know first.

import { path } from "../../core/api.js";
import { actorName, words } from "../../core/format.js";
import { session } from "../../core/session.js";
import { withLocalTimes } from "../../core/time.js";
import { h } from "../../core/view.js";
import { jobBadge, jobLink } from "../../ui/jobs.js";
import { note, time, warnings } from "../../ui/layout.js";

const OUTDATED = {
  superseded: "A newer video of this listing has taken its place.",
  changed: "Its listing has changed since, so its price or words may be wrong.",
  withdrawn: "Its listing is no longer for sale.",
  price_lapsed: "Its sale has started or ended since, so its price is wrong.",
};
const OUTDATED_ALONE = {
  changed: "It was made from a video whose listing has changed since, so its price or words may be wrong.",
  withdrawn: "It was made from a video whose listing is no longer for sale.",
  price_lapsed: "Its sale, or that of a video in it, is over.",
};

export function notices({ data: { job, events, tries, story } }) {
  const wasAskedToStop = events.some(({ to_state, type }) => to_state === "cancel_requested" || type === "cancel.noop");
  const stands = !job.erased_at && !["withdrawn", "rejected"].includes(job.review?.state);
  return [
    job.finished_at && job.state !== "succeeded" && !job.erased_at && ending(job, story),
    tries.map((other) => note("idle", h("div.row", jobLink(other.id, "It was tried again"), jobBadge(other)))),
    job.state === "succeeded" &&
      wasAskedToStop &&
      stands &&
      note("warn", "A cancel came too late, and the video was published. Withdraw it to take it back."),
    job.outdated &&
      note(
        "warn",
        (job.batch_id ? OUTDATED : OUTDATED_ALONE)[job.outdated],
        " ",
        job.superseded_by && jobLink(job.superseded_by, "Open the newer video"),
      ),
    job.review && review(job),
    job.legal_hold &&
      note("warn", `On legal hold (${words(job.legal_hold.reason)}), so it cannot be erased or deleted.`),
    warnings(job.warnings),
  ];
}

function ending(job, story) {
  const isBreach = job.reason?.endsWith("_budget");
  const cause = isBreach
    ? story
        .find((sentence) => sentence.includes(job.reason))
        ?.split(": ")
        .at(-1)
    : null;
  if (cause) return note("bad", `It was stopped at a limit: ${cause} `, job.error?.message);
  if (job.error?.message) return note("bad", withLocalTimes(job.error.message));
  return (
    job.state === "timed_out" &&
    note("bad", job.reason === "expired" ? "Its offer ended before it was made." : "Its deadline passed.")
  );
}

function review({ id, review: { state, by, at, reason } }) {
  if (state === "pending") {
    return note(
      "warn",
      "It waits for approval. Until then only its maker and operators see it. ",
      session.can("operator") && h("a", { href: path`#/review/${id}` }, "Review it"),
    );
  }
  return note(
    state === "approved" ? "good" : "warn",
    `It was ${state} by `,
    h("bdi", actorName(by)),
    ", ",
    time(at),
    reason && `: ${words(reason)}`,
    ".",
  );
}
