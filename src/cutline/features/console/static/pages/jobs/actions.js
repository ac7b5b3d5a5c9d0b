// What people most often do with a job: save it, stop it, or make it again.

import { idempotency, path, post } from "../../core/api.js";
import { go, here } from "../../core/route.js";
import { draft, dropDraft, session } from "../../core/session.js";
import { button, downloadButton, linkButton } from "../../ui/buttons.js";
import { ask, askReason, CANCEL_REASONS, showDialog } from "../../ui/dialogs.js";
import { jobAddress, videoUrl } from "../../ui/jobs.js";
import { note } from "../../ui/layout.js";
import { limitFields, limitsOf, limitValues } from "../../ui/limits.js";
import { tell } from "../../ui/toasts.js";

const STOPS = "It stops within a moment, and cannot be resumed.";
const STOPS_WAITING = "Cutline stops waiting. The provider may go on, and bill, until it confirms a cancel.";

// A finish that never got its clip is tried again through its purchase.
const lacksItsClip = (job) => Boolean(job.waits_for) || /^source_(failed|timed_out|cancelled)$/.test(job.reason);

export function mainActions(state) {
  const { job, isOwn, isPlayable } = state.data;
  const mayMake = session.can("submitter") && job.request && ["promo", "generate"].includes(job.kind);
  const mayRemake = mayMake && !lacksItsClip(job);
  const isPurchase = job.kind === "generate";
  const hasFailed = job.finished_at && job.state !== "succeeded";
  const remake = { kind: hasFailed && "primary", symbol: "edit" };
  return [
    isPlayable && downloadButton("Download", videoUrl(job.id), { kind: "primary" }),
    isPlayable && isOwn && linkButton("Share", here({ tab: "sharing" }), { symbol: "link" }),
    isPlayable &&
      session.can("submitter") &&
      job.kind !== "promo" &&
      linkButton("Add words and a brand", path`#/new?clip=${job.id}`),
    mayRemake && linkButton(isPurchase ? "Edit and buy again" : "Edit and remake", path`#/new?from=${job.id}`, remake),
    mayRemake && hasFailed && button("Try again", () => askToRetry(job), { symbol: "replay" }),
    mayMake && !mayRemake && linkButton("Open its purchase", jobAddress(job.made_from[0]), { kind: remake.kind }),
    isOwn &&
      ["queued", "running"].includes(job.state) &&
      button("Cancel job", () => askToCancel(state), { kind: "danger" }),
    job.held &&
      !job.batch_id &&
      session.can("operator") &&
      button("Resume", () => post(path`/v1/jobs/${job.id}/resume`).then(state.reload)),
  ];
}

function askToCancel(state) {
  const { id, kind, waits_for } = state.data.job;
  askReason({
    title: "Cancel this job?",
    text: kind === "generate" || waits_for ? STOPS_WAITING : STOPS,
    reasons: CANCEL_REASONS,
    confirm: "Confirm cancellation",
    fields: () => state.data?.job.finished_at && note("warn", tooLate(state.data.job)),
    async send(cancellation) {
      const job = await post(path`/v1/jobs/${id}/cancel`, cancellation);
      await state.reload();
      if (job.state === "cancel_requested") tell("The job has been asked to stop.");
      else if (job.state !== "cancelled")
        return () => showDialog("Nothing was stopped", () => note("warn", tooLate(job)));
    },
  });
}

function tooLate({ state }) {
  if (state !== "succeeded") return "The job has already ended, with no video.";
  return "The job has already succeeded, and its video is published. To take that back, withdraw it.";
}

function askToRetry(job) {
  // Kept until an answer comes, so that opening the dialog again after a lost one does not buy twice.
  const name = `retry:${job.id}`;
  const keyFor = draft(name, idempotency);
  const isPurchase = job.kind === "generate";
  ask({
    title: "Try again?",
    text: "This makes a new job of the very same request. To change its pictures, words or deadline, go back and edit it.",
    confirm: isPurchase ? "Buy again" : "Try again",
    values: limitValues(job.budget),
    blame: ({ message }) => message.match(/budget\.\w+/)?.[0],
    fields: (form) => [
      isPurchase && note("warn", "The provider bills for the new clip too."),
      job.reason?.endsWith("_budget") &&
        note("warn", "It was stopped at one of these limits. Raise that, or it may stop again."),
      limitFields(form, job.budget),
    ],
    async send({ budget }) {
      const request = { budget: limitsOf(budget) };
      const { id } = await post(path`/v1/jobs/${job.id}/retry`, request, { headers: keyFor(request) });
      dropDraft(name);
      go(jobAddress(id));
    },
  });
}
