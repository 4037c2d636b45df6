// The plain blocks: headlines, panels, tables and their cells.

const LINES_SHOWN = 8;

function badge(text, tone) {
  return el(`span.badge.${tone}`, text);
}

// An id like "3" or "bolts" could be any number or word, except where a sentence names cases.
const BEFORE_IDS =
  /(^(Regressed|Fixed|Flaky|Added|Edited): (cases? )?|Cases: |most in |^case )([^\s,]+, )*$/;
const AFTER_AN_ID = /^ (regressed|may have regressed|failed|broke a hard rule|is critical)/;

function namesAnItem(word, before, after) {
  if (/\d/.test(word) && /[a-z]/i.test(word)) return true;
  if (BEFORE_IDS.test(before)) return true;
  return before ? before.endsWith("; ") && after.startsWith(": ") : AFTER_AN_ID.test(after);
}

/** Text in which the ids of the page's items open them. */
function linked(text) {
  const parts = text.split(/([^\s,;:().]+(?:\.[^\s,;:().]+)*)/);
  return parts.map((word, at) => {
    if (!list.has(word)) return word;
    if (!namesAnItem(word, parts.slice(0, at).join(""), parts.slice(at + 1).join(""))) return word;
    return el("button.link", { onclick: () => list.reveal(word) }, word);
  });
}

/** A button that adds the rest of something to `node`, and then goes. */
function more(node, count, rest) {
  const onclick = () => {
    const added = rest();
    fill(node, [], added);
    added[0].tabIndex = -1;
    added[0].focus({ preventScroll: true });
    button.remove();
  };
  const button = el("button.link.more", { onclick }, `Show ${counted(count)} more`);
  return count > 0 && button;
}

function lines(kind, texts) {
  if (!texts.length) return null;
  const line = (text) => el("li", linked(text));
  const node = el(`ul.${kind}`, texts.slice(0, LINES_SHOWN).map(line));
  return [node, more(node, texts.length - LINES_SHOWN, () => texts.slice(LINES_SHOWN).map(line))];
}

function gauge({ gauge: at, tone }) {
  return el(
    `span.gauge.${tone}`,
    { "aria-hidden": true },
    "low" in at && el("i.span", { "--at": at.low, "--to": at.high }),
    ["zero", "limit", "before", "value"].map(
      (mark) => mark in at && el(`i.${mark}`, { "--at": at[mark] }),
    ),
  );
}

function content(cell) {
  if (typeof cell === "string") return cell;
  if ("badge" in cell) return badge(cell.badge, cell.tone);
  if (cell.gauge) return gauge(cell);
  if (cell.bar) {
    const parts = cell.bar.map(([share, tone]) => el(`i.${tone}`, { "--to": share }));
    return el("span.bar", { "aria-hidden": true }, parts);
  }
  if (!cell.filters) return el(`span.${cell.tone ?? ""}`, cell.text);
  const onclick = () => list.narrow(...cell.filters);
  return el(`button.link.${cell.tone ?? ""}`, { onclick, title: "List these" }, cell.text);
}

/** What a column's header says of it: > for figures, and nothing for a chart. */
function columnClass(header) {
  return header.startsWith(">") ? "figure" : header === "" ? "chart" : "words";
}

function tableOf(headers, body) {
  const heads = headers.map((header) =>
    header === ""
      ? el("td.chart")
      : el(`th.${columnClass(header)}`, { scope: "col" }, header.replace(/^>/, "")),
  );
  return el("div.scrolls", el("table", el("thead", el("tr", heads)), body));
}

function tableRow(headers, cells) {
  return el("tr", cells.map((cell, at) => el(`td.${columnClass(headers[at])}`, cell)));
}

Object.assign(drawers, {
  headline: ({ word, tone, text, reasons, notes, warnings }) =>
    el(
      `section.headline.${tone}`,
      el("h1", el("span.verdict", word), " ", el("span", text)),
      reasons.length > 0 && el("div.why", lines("reasons", reasons)),
      notes.length + warnings.length > 0 &&
        el("div.aside", lines("warnings", warnings), lines("notes", notes)),
    ),

  columns: ({ stacks, even }) =>
    el(`div.columns.${even ? "even" : ""}`, stacks.map((stack) => el("div.stack", draw(stack)))),

  panel: ({ title, hint, blocks }) =>
    el("section.panel", el("h2", title, hint && el("small", hint)), draw(blocks)),

  paragraph: ({ text, tone, title }) => el(`p.${tone ?? ""}`, title && el("b", title, " "), text),

  bullets: ({ lines: texts }) => el("div", lines("reasons", texts)),

  finding: ({ title, tone, lines: texts }) =>
    el(`div.finding.${tone}`, el("b", title), texts.map((text) => el("p", linked(text)))),

  facts: ({ pairs }) => el("dl.facts", pairs.map(([name, text]) => [el("dt", name), el("dd", text)])),

  legend: ({ marks }) =>
    el(
      "p.legend",
      Object.entries(marks).map(([mark, meaning]) =>
        el("span", el("span.gauge", el(`i.${mark}`, { "--at": 0.5 })), meaning),
      ),
    ),

  table({ headers, rows, first }) {
    const row = (cells) => tableRow(headers, cells.map(content));
    const body = el("tbody", rows.slice(0, first).map(row));
    return [tableOf(headers, body), more(body, rows.length - first, () => rows.slice(first).map(row))];
  },
});
