// Adds a switch of theme, and search and sorting to the tables. The page is whole without it.
"use strict";

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const folded = text => text.normalize("NFKD").replace(/\p{Mn}|\p{Cf}/gu, "").toLowerCase();
const byName = new Intl.Collator(undefined, {numeric: true}).compare;

document.querySelector("main").prepend(make("button", {
  id: "theme", textContent: "Light / dark", onclick: () => document.documentElement.classList.toggle("flipped"),
}));

// A row matches if its names hold every word that was typed.
function addSearch(tools, rows) {
  const hint = tools.dataset.search, count = make("output");
  const field = make("input", {type: "search", placeholder: hint, ariaLabel: hint});
  let names;
  field.oninput = () => {
    names ??= rows.map(row => folded([...row.querySelectorAll("bdi")].map(name => name.textContent).join("\n")));
    const words = folded(field.value).split(/\s+/).filter(Boolean);
    const matches = rows.filter((row, k) => !row.classList.toggle("unmatched", !words.every(word => names[k].includes(word))));
    count.value = words.length ? `${matches.length} of ${rows.length} rows` : "";
    if (!matches.length) count.value = `No row matches. ${tools.dataset.absent}`;
  };
  tools.prepend(field, count);
}

// A click sorts by a column, the next reverses that, and the third restores the first order. Empty cells stay last.
function addSorting(table, rows, heading) {
  const named = heading.classList.contains("words"), column = heading.cellIndex;
  const orders = named ? ["ascending", "descending", null] : ["descending", "ascending", null];
  const keyOf = row => {
    const text = row.cells[column].firstChild?.textContent ?? "";
    return text && !named ? parseFloat(text.replace("inf", "1e999").replaceAll(",", "")) : text;
  };
  const button = make("button", {textContent: heading.textContent, title: "Sort by this column"});
  button.onclick = () => {
    const order = orders[(orders.indexOf(heading.ariaSort) + 1) % orders.length];
    const sign = order === "ascending" ? 1 : -1, keyed = rows.map(row => [keyOf(row), row]);
    table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    heading.ariaSort = order;
    if (order) keyed.sort(([a], [b]) => a === "" || b === "" ? (a === "") - (b === "") : sign * (named ? byName(a, b) : a - b));
    table.tBodies[0].replaceChildren(...keyed.map(([, row]) => row));
  };
  heading.replaceChildren(button);
}

for (const listing of document.querySelectorAll(".listing")) {
  const table = listing.querySelector("table"), tools = listing.querySelector("[data-search]");
  if (!tools) continue;
  const rows = [...table.tBodies[0].rows];
  addSearch(tools, rows);
  for (const heading of table.querySelectorAll("thead th:not(.plot)")) addSorting(table, rows, heading);
}
