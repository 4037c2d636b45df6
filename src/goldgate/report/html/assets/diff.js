// Two runs side by side, opening at the first step that differs.

/** `text`, marked from where it leaves `other` to where it rejoins it. */
function changedPart(text, other) {
  const most = Math.min(text.length, other.length);
  const inWord = (at) => /[\p{L}\p{N}\ud800-\udfff]/u.test(text[at] ?? "");
  let [from, tail] = [0, 0];
  while (from < most && text[from] === other[from]) from++;
  while (tail < most - from && text.at(-1 - tail) === other.at(-1 - tail)) tail++;
  let to = text.length - tail;
  if (from === to) return text;
  while (inWord(from) && inWord(from - 1)) from--;
  while (inWord(to - 1) && inWord(to)) to++;
  const lead = from > FOLDED_CHARACTERS ? ["…", text.slice(from - 80, from)] : text.slice(0, from);
  return [lead, folded("span.changed", text.slice(from, to)), folded("span", text.slice(to))];
}

function diffCell(side, step, beside) {
  if (!step) return el(`div.${side}.absent`);
  const [kind, name, text] = step;
  const isMarked = beside && beside[0] === kind && beside[1] === name && beside[2] !== text;
  const body = isMarked ? changedPart(text, beside[2]) : folded("span", text);
  if (kind === "call") return el(`div.${side}`, el("code.call", el("b", name), "(", body, ")"));
  if (kind === "result") return el(`div.${side}`, el("p.result", body));
  if (kind === "error") return el(`div.${side}`, el("p.result.bad", body));
  return el(`div.${side}`, el("p", el("span.muted", [kind, name].join(" ").trim(), ": "), body));
}

drawers.diff = ({ sides, rows, first, start }) => {
  const row = ({ number, before, after, same }, at) =>
    el(
      `div.pair.${at === first ? "first" : ""}.${same ? "same" : ""}`,
      el("span.number", number),
      diffCell("before", before, at === first && after),
      diffCell("after", after, at === first && before),
    );
  const onclick = () => {
    const earlier = rows.slice(0, start).map(row);
    fold.replaceWith(...earlier);
    earlier[0].tabIndex = -1;
    earlier[0].focus({ preventScroll: true });
  };
  const fold = el("div.earlier", el("button.link", { onclick }, "Show the earlier steps"));
  return el(
    "div.diff",
    el("div.pair.heads", el("span"), el("div.before", sides[0]), el("div.after", sides[1])),
    start > 0 && fold,
    rows.slice(start).map((each, at) => row(each, start + at)),
  );
};
