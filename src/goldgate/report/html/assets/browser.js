// The list of cases, or of other items: filters and a search, beside the chosen one's details.

const PAGE_SIZE = 100;

/** The page's one list. Its filters and its choice outlive a change of items, as in a sweep. */
const list = {
  items: [],
  ids: new Set(),
  filters: new Map(),
  search: "",
  chosen: null,

  /** Called before a page is drawn, since a headline links to items that stand below it. */
  prepare(blocks) {
    this.items = blocks.find((block) => block.is === "browser")?.items ?? [];
    this.ids = new Set(this.items.map((item) => item.id));
    this.node = null;
  },

  has(id) {
    return this.ids.has(id);
  },

  draw(title) {
    this.chosen = this.items.find((item) => item.id === this.chosen?.id) ?? null;
    this.count = el("span.count", { role: "status" });
    this.toolbar = el("div.toolbar");
    this.rows = el("ul.items", { "aria-label": title, onkeydown: (event) => this.onKey(event) });
    this.detail = el("article.detail", { tabindex: -1, "aria-label": "Details" });
    const keys = [["/", "search"], ["↑ ↓", "move"], ["Enter", "open"], ["Esc", "back"]];
    const hints = el("small.keys", keys.map(([key, does]) => [el("kbd", key), does]));
    this.node = el(
      "section.browser.panel",
      el("h2", title, this.count, hints),
      this.toolbar,
      el("div.split", this.rows, this.detail),
    );
    this.drawToolbar();
    this.refresh();
    return this.node;
  },

  facetsOf(item) {
    return { Status: [item.status], ...item.facets };
  },

  drawToolbar() {
    const facets = new Map();
    for (const item of this.items) {
      for (const [facet, values] of Object.entries(this.facetsOf(item))) {
        if (!facets.has(facet)) facets.set(facet, new Map());
        const counts = facets.get(facet);
        for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
      }
    }
    for (const [facet, value] of this.filters) {
      if (!facets.has(facet)) facets.set(facet, new Map());
      if (!facets.get(facet).has(value)) facets.get(facet).set(value, 0);
    }
    this.searchBox = el("input", {
      type: "search",
      placeholder: "Search",
      "aria-label": "Search",
      oninput: () => {
        this.search = this.searchBox.value;
        this.refresh();
      },
      onkeydown: (event) => {
        if (event.key !== "Enter" && event.key !== "ArrowDown") return;
        event.preventDefault();
        this.buttonOf(this.chosen)?.focus();
      },
    });
    this.searchBox.value = this.search;
    replace(this.toolbar, this.searchBox, [...facets].map((pair) => this.select(...pair)));
  },

  select(facet, counts) {
    const values = [...counts.keys()];
    const tellsNothing = values.length === 1 && counts.get(values[0]) === this.items.length;
    if (tellsNothing && !this.filters.has(facet)) return null;
    const onchange = () => {
      if (node.selectedIndex) this.filters.set(facet, values[node.selectedIndex - 1]);
      else this.filters.delete(facet);
      node.classList.toggle("set", node.selectedIndex > 0);
      this.refresh();
    };
    const node = el(
      `select.${this.filters.has(facet) ? "set" : ""}`,
      { "aria-label": facet, onchange },
      el("option", `${facet}: all`),
      values.map((value) => el("option", `${value} (${counted(counts.get(value))})`)),
    );
    node.selectedIndex = values.indexOf(this.filters.get(facet)) + 1;
    return node;
  },

  matches(item, words) {
    for (const [facet, value] of this.filters) {
      if (!this.facetsOf(item)[facet]?.includes(value)) return false;
    }
    if (!words.length) return true;
    item.searched ??= [item.id, item.text, item.note, item.words, ...Object.values(item.facets)]
      .join(" ")
      .toLowerCase();
    return words.every((word) => item.searched.includes(word));
  },

  refresh() {
    const words = this.search.toLowerCase().split(/\s+/).filter(Boolean);
    this.found = this.items.filter((item) => this.matches(item, words));
    const part = this.found.length < this.items.length ? `${counted(this.found.length)} of ` : "";
    replace(this.count, part, counted(this.items.length));
    this.buttons = new Map();
    this.rows.replaceChildren();
    this.node.classList.remove("open");
    this.choose(this.found.includes(this.chosen) ? this.chosen : this.found[0]);
  },

  /** Rows are made a page at a time, which is what keeps ten thousand of them quick. */
  extend(upTo) {
    this.rows.querySelector(".last")?.remove();
    const end = (Math.floor(upTo / PAGE_SIZE) + 1) * PAGE_SIZE;
    for (const item of this.found.slice(this.buttons.size, end)) this.rows.append(this.row(item));
    const next = this.found[end];
    if (!next) return;
    const onclick = () => this.moveTo(next);
    const label = `Show more (${counted(this.found.length - end)} left)`;
    this.rows.append(el("li.last", el("button.link", { onclick }, label)));
  },

  row(item) {
    const button = el(
      "button.item",
      { tabindex: -1, onclick: () => this.open(item) },
      el("span.title", el("b", item.id), this.tags(item, true), badge(item.status, item.tone)),
      el("span.text", item.text),
      item.figures && el("span.figures", item.figures),
      item.note && el("span.note", item.note),
    );
    this.buttons.set(item, button);
    return el("li", button);
  },

  tags(item, brief) {
    const values = [...new Set(Object.values(item.facets).flat())];
    return brief ? el("span.tags", values.join(" · ")) : values.map((each) => badge(each, "muted"));
  },

  buttonOf(item) {
    if (item && !this.buttons.has(item)) this.extend(this.found.indexOf(item));
    return this.buttons.get(item);
  },

  choose(item) {
    const earlier = this.buttons.get(this.chosen);
    if (earlier) configure(earlier, { tabindex: -1, "aria-current": false });
    if (!item) return replace(this.detail, el("p.empty", "Nothing matches."));
    this.chosen = item;
    configure(this.buttonOf(item), { tabindex: 0, "aria-current": true });
    const sides = item.sides.map(([title, number]) => drawStored(number, title));
    replace(
      this.detail,
      el("button.link.back", { onclick: () => this.close() }, "← Back to the list"),
      el("h3", item.id, badge(item.status, item.tone), this.tags(item, false)),
      item.text && folded("p.asked", item.text),
      el("div.sides", sides),
    );
    this.detail.scrollTop = 0;
  },

  moveTo(item) {
    this.choose(item);
    this.buttonOf(item).focus();
  },

  open(item) {
    this.choose(item);
    this.node.classList.add("open");
    this.detail.focus({ preventScroll: true });
    this.detail.scrollIntoView({ block: "nearest" });
    history.replaceState(null, "", `#${new URLSearchParams({ case: item.id })}`);
  },

  close() {
    this.node.classList.remove("open");
    this.buttonOf(this.found.length ? this.chosen : null)?.focus();
  },

  /** Show only the items with this value of a facet. */
  narrow(facet, value) {
    if (!this.node) return;
    this.reset(new Map([[facet, value]]));
    this.close();
    this.node.scrollIntoView();
  },

  reveal(id) {
    this.reset(new Map());
    const item = this.items.find((each) => each.id === id);
    this.buttonOf(item).scrollIntoView({ block: "nearest" });
    this.open(item);
    this.node.scrollIntoView();
  },

  reset(filters) {
    Object.assign(this, { filters, search: "", chosen: null });
    this.drawToolbar();
    this.refresh();
  },

  onKey(event) {
    const at = this.found.indexOf(this.chosen);
    const to = { ArrowDown: at + 1, j: at + 1, ArrowUp: at - 1, k: at - 1, Home: 0 }[event.key];
    if (to === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (this.found[to]) this.moveTo(this.found[to]);
  },
};

drawers.browser = ({ title }) => list.draw(title);

document.addEventListener("keydown", (event) => {
  if (!list.node || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/" && event.target !== list.searchBox) {
    event.preventDefault();
    list.searchBox.focus({ preventScroll: true });
    list.node.scrollIntoView();
  } else if (event.key === "Escape" && list.detail.contains(event.target)) {
    list.close();
  }
});
