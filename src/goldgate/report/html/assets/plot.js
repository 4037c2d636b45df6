// A sweep's plot: a dot for each setting, and the chosen one's intervals.

const PLOT = { width: 400, height: 290, top: 16, bottom: 48, character: 9 };

/** Round ticks that take in every value and interval. */
function ticksFor(figures) {
  const ends = figures.flatMap(({ value, low, high }) => [low ?? value, high ?? value]);
  let [least, most] = [Math.min(...ends), Math.max(...ends)];
  if (least === most) [least, most] = figures[0].rate ? [0, 1] : [0, most * 2 || 1];
  const rough = (most - least) / 5;
  const magnitude = 10 ** Math.floor(Math.log10(rough));
  const step = magnitude * [1, 2, 5, 10].find((times) => times * magnitude >= rough);
  const [first, last] = [Math.floor(least / step + 1e-9), Math.ceil(most / step - 1e-9)];
  return Array.from({ length: last - first + 1 }, (_, at) => +((first + at) * step).toPrecision(12));
}

function scaleOf(ticks, from, to) {
  return (value) => from + ((value - ticks[0]) / (ticks.at(-1) - ticks[0])) * (to - from);
}

function plot(axes, settings, chosen, choose) {
  const plotted = settings.filter((setting) => setting.plot.length && setting.plot.every(Boolean));
  if (!plotted.length) return el("p.muted", "No setting has figures to plot.");
  const { width, height, top, bottom } = PLOT;
  const [across, up] = [0, 1].map((axis) => ticksFor(plotted.map((each) => each.plot[axis])));
  // Close settings make long labels, so the margins grow and only those that fit are written.
  const room = (ticks) => Math.max(...ticks.map((tick) => String(tick).length)) * PLOT.character;
  const [left, right] = [Math.max(34 + room(up), room(across) / 2), 4 + room(across) / 2];
  const every = Math.ceil(((room(across) + 12) * (across.length - 1)) / (width - left - right));
  const x = scaleOf(across, left, width - right);
  const y = scaleOf(up, height - bottom, top);
  const line = (kind, x1, y1, x2, y2) => svg(`line.${kind}`, { x1, y1, x2, y2 });

  const dot = (setting) => {
    const [a, b] = setting.plot;
    return svg(
      `circle.dot.${setting.tone}.${setting === chosen ? "chosen" : ""}`,
      { cx: x(a.value), cy: y(b.value), r: setting === chosen ? 7 : 5 },
      { onclick: () => choose(setting) },
      svg("title", `${setting.name}: ${axes[0]} ${a.text}, ${axes[1]} ${b.text}`),
    );
  };
  const intervals = ([a, b]) => [
    "low" in a && line("whisker", x(a.low), y(b.value), x(a.high), y(b.value)),
    "low" in b && line("whisker", x(a.value), y(b.low), x(a.value), y(b.high)),
  ];
  const isPlotted = plotted.includes(chosen);
  const figures = isPlotted
    ? chosen.plot.map((each, axis) => `${axes[axis]} ${each.text}`).join(", ")
    : "not plotted, as a figure is missing";
  return [
    svg(
      "svg.plot",
      { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${axes[1]} by ${axes[0]}` },
      across.map((tick, at) => [
        line("grid", x(tick), top, x(tick), height - bottom),
        at % every === 0 && svg("text.across", { x: x(tick), y: height - bottom + 23 }, tick),
      ]),
      up.map((tick) => [
        line("grid", left, y(tick), width - right, y(tick)),
        svg("text.up", { x: left - 10, y: y(tick) + 4 }, tick),
      ]),
      svg("text.across", { x: (left + width - right) / 2, y: height - 6 }, axes[0]),
      svg("text.across", { transform: `translate(11 ${(height - bottom) / 2}) rotate(-90)` }, axes[1]),
      isPlotted && intervals(chosen.plot),
      plotted.filter((setting) => setting !== chosen).map(dot),
      isPlotted && dot(chosen),
    ),
    el("p.caption", el("b", chosen.name), ": ", figures),
  ];
}
