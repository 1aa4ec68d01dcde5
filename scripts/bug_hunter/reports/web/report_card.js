"use strict";
// One finding: its code, its fix and, once opened, the grounds for its score and rank.

const BLOCKING = new Set(DATA.blocking);
const MOST_TESTIMONIES = 100;
const OUTCOMES = {
  borderline: "Borderline",
  outvoted: "Outvoted",
  unlocated: "Place not found",
  below_threshold: "Under the threshold",
  dismissed: "Dismissed",
  refuted: "Refuted",
};
const STRING_OR_COMMENT = /("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?:^|\s)(?:#|\/\/) .*)/;
const LONGEST_TINTED = 400;
const COPIED_MILLISECONDS = 2000;
const PATCH_LINES = [
  [/^(diff |index |--- |\+\+\+ |@@)/, "div.soft"],
  [/^\+/, "div.added"],
  [/^-/, "div.removed"],
];

function card(finding) {
  const isPlain = ["accepted", "preexisting"].includes(finding.outcome);
  const outcome = !isPlain && (OUTCOMES[finding.outcome] ?? finding.outcome);
  const isRuledOut = finding.outcome === "refuted";
  const lost = outcome && !isRuledOut && finding.scoreReasons.at(-1);
  const reasons = [finding.unproven, finding.debate?.line, lost];
  return el(
    `article.card.panel.${finding.severity}.${finding.section}`,
    { tabIndex: -1 },
    el(
      "header",
      finding.mark && el(`span.tag.mark.is-${finding.mark}`, capital(finding.mark)),
      el("span.severity", capital(`${finding.severity} ${finding.types.join(" or ")}`)),
      el("h3.mono", finding.place),
      BLOCKING.has(finding.id) && el("span.tag.blocks", "Fails the gate"),
      outcome && el("span.tag", capital(outcome)),
      el("a.id.mono", { href: `#${encodeURIComponent(finding.id)}` }, finding.id),
    ),
    finding.title && el("p.title", prose(finding.title)),
    finding.description && el("p", prose(finding.description)),
    reasons.map((reason) => reason && el("p.soft", prose(reason))),
    finding.code.length && listing(finding.code),
    finding.proof && proofOf(finding.proof),
    finding.fix && fixOf(finding.fix),
    el("ul.plain.next", { ariaLabel: "Commands" }, finding.commands.map(commandOf)),
    groundsOnDemand(finding),
  );
}

/** A selection skips an empty element, so a blank line needs a break to be copied. */
const lineOf = (selector, text, shown = text) => el(selector, text ? shown : el("br"));

function listing(lines) {
  const rows = lines.map(([lineNumber, text, isMarked]) => {
    const row = lineOf(isMarked ? "div.marked" : "div", text, tinted(text));
    row.dataset.number = lineNumber;
    return row;
  });
  return el("div.listing", rows);
}

function tinted(text) {
  if (text.length > LONGEST_TINTED) return text;
  const tint = (part) => el(/^["']/.test(part) ? "span.quoted" : "span.remark", part);
  return text.split(STRING_OR_COMMENT).map((part, index) => (index % 2 ? tint(part) : part));
}

const unnumbered = (code) =>
  listing(
    code
      .trimEnd()
      .split(/\r?\n/)
      .map((text) => ["", text]),
  );

function fixOf({ label, code, note }) {
  const lines = unnumbered(code);
  const heading = el("p.soft", el("span.label", label), note);
  return el("div.fix", heading, copyButton(code, lines, label), lines);
}

function commandOf(command) {
  const shown = el("code", command);
  return el("li", shown, copyButton(command, shown, command));
}

function proofOf({ title, reason, evidence, caveats, blocks }) {
  return el(
    "section.proof",
    el("p", el("b", `${title}: `), prose(reason)),
    evidence && el("p.soft", prose(evidence)),
    caveats.map((caveat) => el("p.caveat", caveat)),
    blocks.map(blockOf),
  );
}

function blockOf({ kind, title, note, text, name, status }) {
  const tone = (line) => kind === "patch" && PATCH_LINES.find(([start]) => start.test(line))?.[1];
  const row = (line) => lineOf(tone(line) || "div", line, kind === "test" ? tinted(line) : line);
  const lines = el("pre", { tabIndex: 0 }, text.split(/\r?\n/).map(row));
  const copied = kind === "commands" ? text : `${text}\n`; // a line break would run a command
  return el(
    `div.block.${kind}${status && `.${status}`}`,
    el(
      "header",
      el("h4.label", title),
      name ? el("span.mono", name) : el("span.note", prose(note)),
      text && kind !== "run" && copyButton(copied, lines, title),
    ),
    text && lines,
  );
}

function copyButton(text, shown, title) {
  const button = el("button.copy", { ariaLabel: `Copy: ${title}`, ariaLive: "polite" }, "Copy");
  button.addEventListener("click", async () => {
    fill(button, (await copy(text, shown)) ? "Copied" : "Selected");
    setTimeout(() => fill(button, "Copy"), COPIED_MILLISECONDS);
  });
  return button;
}

/** A page served over plain HTTP has no clipboard, and copies by selecting. */
async function copy(text, shown) {
  try {
    await navigator.clipboard.writeText(printable(text));
    return true;
  } catch {
    getSelection().selectAllChildren(shown);
    return document.execCommand("copy");
  }
}

function groundsOnDemand(finding) {
  const bar = meter(finding.score);
  bar.style.setProperty("--threshold", DATA.threshold);
  bar.title = `The mark is the threshold, ${DATA.threshold}`;
  const summary = el(
    "summary",
    el("b", `Score ${finding.scoreText}`),
    bar,
    el("span.who", finding.reviewers.join(", ")),
    el("span.opener", "Evidence"),
  );
  const details = el("details", summary);
  details.addEventListener("toggle", () => details.append(grounds(finding)), { once: true });
  return details;
}

function grounds(finding) {
  const row = (title, ...content) => [el("dt.label", title), el("dd", content)];
  const list = (items) =>
    el(
      "ul.plain",
      items.map((item) => el("li", item)),
    );
  const more = finding.evidence.length - MOST_TESTIMONIES;
  return el(
    "dl.grounds",
    row(
      "Reviewers",
      finding.evidence.slice(0, MOST_TESTIMONIES).map((each) => testimony(each, finding.fix)),
      more > 0 && el("p.soft", `… and ${number(more)} more in the verdict.`),
    ),
    finding.debate && row("Debate", debateOf(finding.debate)),
    row("Score", list(finding.scoreReasons.map(prose))),
    row("Rank", list(rankOf(finding))),
  );
}

function testimony(each, shownFix) {
  const pass = each.pass && `pass ${each.pass}`;
  const facts = [each.rule, each.claim, `confidence ${each.confidence}`, pass].filter(Boolean);
  return el(
    "div",
    el("p", el("b", each.reviewer), el("span.soft", facts.join(" · "))),
    el("p", prose(each.description)),
    each.fix?.trim() && each.fix !== shownFix?.code && unnumbered(each.fix),
  );
}

function debateOf({ advocate, sceptic, reason, ruling, backend, evidence }) {
  const speech = (who, text) => text && el("p", el("b", who), prose(text));
  return [
    speech("Advocate", advocate),
    speech("Sceptic", sceptic),
    speech(`Judge (${backend}): ${ruling}`, reason),
    evidence.map(({ file, line, quote }) =>
      el("div", el("p.soft.mono", file), listing([[line, quote]])),
    ),
  ];
}

function rankOf({ rank, section, rankReasons }) {
  const signed = (share) => `${share < 0 ? "−" : "+"}${Math.abs(share).toFixed(2)}`;
  const basis = rankReasons.length ? "then by score plus the following." : "then by score.";
  return [
    `Number ${number(rank)} of the ${section}: by severity, ${basis}`,
    ...rankReasons.map(([reason, share]) => [share && el("b.mono", signed(share)), prose(reason)]),
  ];
}
