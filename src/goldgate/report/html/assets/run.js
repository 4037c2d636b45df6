// The blocks of one run.

const FOLDED_CHARACTERS = 220;

/** Long text, which shows its beginning until it is opened. */
function folded(selector, text) {
  if (text.length <= FOLDED_CHARACTERS) return el(selector, text);
  const node = el(selector, text.slice(0, FOLDED_CHARACTERS), "… ");
  const label = `Show all ${counted(text.length)} characters`;
  const onclick = () => {
    replace(node, { tabindex: -1 }, text);
    node.focus({ preventScroll: true });
  };
  return fill(node, [], [el("button.link", { onclick }, label)]);
}

function signature(name, args) {
  return el("code.call", el("b", name), "(", folded("span", args ?? ""), ")");
}

function expectedCell(expected) {
  if (!expected) return el("div.expected.absent");
  const [position, name, args] = expected;
  return el("div.expected", el("span.ordinal", position), signature(name, args));
}

function actualCell({ actual, note }) {
  if (!actual) return el("div.actual.muted", "never called");
  const { name, args, agent, step, result, error } = actual;
  return el(
    "div.actual",
    step && el("span.when", `step ${step}`),
    agent && el("span.muted", agent, ": "),
    signature(name, args),
    note && el("p.difference", note),
    error && folded("p.result.bad", error),
    result && folded("p.result", result),
  );
}

/** Where each mark's text first stands, clear of the others. A judge may have reworded some. */
function placeMarks(text, marks) {
  const placed = [];
  for (const [quoted, kind, reason] of marks) {
    const pattern = quoted.trim().replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/\s+/g, "\\s+");
    const found = pattern && pattern.length < 10000 && new RegExp(pattern, "i").exec(text);
    if (!found) continue;
    const [from, to] = [found.index, found.index + found[0].length];
    if (placed.every((each) => each.to <= from || to <= each.from)) {
      placed.push({ from, to, title: reason || kind });
    }
  }
  return placed.sort((a, b) => a.from - b.from);
}

const SCORE_TONES = { pass: "good", fail: "bad", error: "broken", skip: "muted" };

Object.assign(drawers, {
  problems: ({ problems }) =>
    el(
      "div.problems",
      problems.map(([name, reason, tone]) =>
        el(`div.finding.${tone}`, el("b", name), " ", folded("span", reason)),
      ),
    ),

  trajectory: ({ expects, rows }) =>
    el(
      `div.trajectory.${expects ? "paired" : ""}`,
      expects &&
        el("div.step.heads", el("div.expected", "Expected: ", expects), el("div.actual", "Actual")),
      rows.map((row) =>
        el(
          `div.step.${row.tone}`,
          expects && expectedCell(row.expected),
          actualCell(row),
          (expects || row.mark !== "unchecked") && badge(row.mark, row.tone),
        ),
      ),
    ),

  answer({ text, marks }) {
    const parts = [];
    let done = 0;
    for (const { from, to, title } of placeMarks(text, marks)) {
      parts.push(text.slice(done, from), el("mark", { title }, text.slice(from, to)));
      done = to;
    }
    const claims = marks.map(([quoted, kind, reason]) =>
      el("li", badge(kind, "bad"), " ", el("q", quoted), reason && el("span.muted", " ", reason)),
    );
    return [el("p.answer", parts, text.slice(done)), marks.length > 0 && el("ul.claims", claims)];
  },

  chunks: ({ chunks }) =>
    el(
      "ol.chunks",
      chunks.map(({ name, score, text, tags }, at) =>
        el(
          "li",
          el(
            "header",
            el("span.ordinal", at + 1),
            name && el("code", name),
            (tags ?? []).map(content),
            score && el("span.when", `score ${score}`),
          ),
          folded("p", text ?? ""),
        ),
      ),
    ),

  scores: ({ rows }) =>
    el(
      "ul.scores",
      rows.map(([name, status, value, decides, reason]) =>
        el(
          `li.${decides ? "" : "advisory"}`,
          { title: reason || (decides ? null : "Only feeds a metric") },
          // A recall of 0 has not passed anything: it has only been measured.
          decides || status !== "pass" ? badge(status, SCORE_TONES[status]) : badge("metric", "muted"),
          el("span", name),
          el("span.figure", value),
        ),
      ),
    ),

  attempts({ tabs, first }) {
    const shown = el("div");
    const choose = (chosen) => {
      buttons.forEach((button, at) => button.setAttribute("aria-pressed", at === chosen));
      replace(shown, drawStored(tabs[chosen][3]));
    };
    const name = `run.${tabs[0][3]}`;
    const buttons = tabs.map(([title, status, tone], at) => {
      const onclick = () => {
        choose(at);
        address.set(name, at + 1);
      };
      return el("button.chip", { onclick }, title, " ", el(`span.${tone}`, status));
    });
    const linked = address.read().get(name) - 1;
    choose(linked in tabs ? linked : first);
    return [el("div.chips", { role: "group", "aria-label": "Runs" }, buttons), shown];
  },
});
