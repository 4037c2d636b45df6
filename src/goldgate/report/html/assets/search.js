// What a search finds in stored runs. They are unpacked only once somebody searches.

/** By a block's `is`, its users' text, and the numbers of the details that it refers to. */
const SEARCHED = {
  panel: ({ blocks }) => blocks.map(searchedIn),
  attempts: ({ tabs }) => tabs.map((tab) => tab[3]),
  paragraph: ({ title, text }) => title && text,
  answer: ({ text }) => text,
  chunks: ({ chunks }) => chunks.map(({ name, text }) => [name, text]),
  trajectory: ({ rows }) =>
    rows.map(({ actual: call }) => call && [call.name, call.args, call.result, call.error]),
  diff: ({ rows }) => rows.map(({ before, after }) => [before?.slice(1), after?.slice(1)]),
};

function searchedIn(block) {
  return SEARCHED[block.is]?.(block);
}

async function storedText(number) {
  const blocks = await new Promise((resolve) => withStored(number, resolve));
  const parts = [...new Set(blocks.map(searchedIn).flat(Infinity))];
  const inner = await Promise.all(parts.filter(Number.isInteger).map(storedText));
  return [...parts.filter((part) => typeof part === "string"), ...new Set(inner)].join(" ");
}

const READ_AT_ONCE = 200;

/** Adds to each item the text of its details, in pieces between which the page can respond. */
async function readDetails(items) {
  const read = async (item) => {
    const numbers = [item.diff, ...item.sides.map((side) => side[1])].filter(Number.isInteger);
    item.details = (await Promise.all(numbers.map(storedText))).join(" ").toLowerCase();
  };
  for (let at = 0; at < items.length; at += READ_AT_ONCE) {
    await new Promise((resolve) => setTimeout(resolve));
    await Promise.all(items.slice(at, at + READ_AT_ONCE).map(read));
  }
}

function holdsWords(item, words) {
  item.searched ??= [item.id, item.text, item.note, item.words, ...Object.values(item.facets)]
    .join(" ")
    .toLowerCase();
  return words.every((word) => item.searched.includes(word) || item.details?.includes(word));
}
