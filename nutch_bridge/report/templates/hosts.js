// Filters, searches and sorts the host table. HostTable in hosts.py describes the data.
const element = (id) => document.getElementById(id);
const { rows, inTrouble } = JSON.parse(element("host-rows").textContent);
const table = document.querySelector("#hosts table");
const [search, kind, shown, more] = ["search", "kind", "shown", "more"].map(element);
const headers = [...table.tHead.rows[0].cells];
const pageSize = Number(table.dataset.pageSize);
let limit = pageSize;
let listed = [...rows];

const number = (value) => value?.toLocaleString("en-US") ?? "\u2013";
const compare = (a, b) => (a > b) - (a < b);
const fold = (text) => text.normalize("NFKC").toLowerCase();

// Strips a URL's scheme, path, user, port and trailing dot.
const hostOf = (text) => text.replace(/^([a-z][a-z0-9+.-]*:)?\/\//, "").replace(/[/?#].*/, "").replace(/.*@/, "").replace(/\.?(:\d*)?$/, "");

function matching(typed) {
  const host = hostOf(typed) || typed;
  const tests = [(name) => host !== typed && name === host, (name) => name.includes(typed), (name) => name.includes(host)];
  const hasName = (test) => ([spellings]) => spellings.some((name) => test(fold(name)));
  // The test is picked on all rows, so that a filter cannot turn a pasted URL into a looser search.
  const test = tests.map(hasName).find((test) => rows.some(test));
  return test ? listed.filter(test) : [];
}

function draw() {
  const typed = fold(search.value.trim());
  const found = typed ? matching(typed) : listed;
  const body = table.tBodies[0];
  body.replaceChildren();
  for (const [[name, otherSpelling], ...values] of found.slice(0, limit)) {
    const row = body.insertRow();
    row.insertCell().textContent = name;
    if (otherSpelling) row.cells[0].appendChild(document.createElement("small")).textContent = otherSpelling;
    for (const value of values) {
      const cell = row.insertCell();
      cell.textContent = Array.isArray(value) ? value[1] : number(value);
      cell.classList.toggle("zero", value === 0);
    }
  }
  const { title, leftOut } = kind.selectedOptions[0].dataset;
  const count = found.length
    ? `Showing ${number(body.rows.length)} of ${number(found.length)} host${found.length === 1 ? "" : "s"}`
    : "No host matches";
  const unsearched = typed && Number(leftOut) ? `. The search does not cover the ${number(Number(leftOut))} left out of this table` : "";
  shown.textContent = (title ? `${title}: ` : "") + count + unsearched;
  for (const note of document.querySelectorAll(".left-out")) note.hidden = note.dataset.kind !== kind.value;
  more.hidden = found.length <= limit;
}

function markSorted(header, direction) {
  headers.forEach((other) => other.removeAttribute("aria-sort"));
  header?.setAttribute("aria-sort", direction);
}

function sortBy(header, column) {
  const now = header.getAttribute("aria-sort");
  const ascending = now ? now === "descending" : column === 0;
  const key = (row) => (Array.isArray(row[column]) ? row[column][0] : row[column]);
  const unknownLast = (a, b) => compare(key(a) === null, key(b) === null);
  listed.sort((a, b) => unknownLast(a, b) || compare(key(a), key(b)) * (ascending ? 1 : -1) || compare(a[0][0], b[0][0]));
  markSorted(header, ascending ? "ascending" : "descending");
  draw();
}

function drawFirstPage() {
  limit = pageSize;
  draw();
}

function filterByKind() {
  listed = kind.value ? inTrouble[kind.value].map((position) => rows[position]) : [...rows];
  markSorted(kind.value ? null : headers[1], "descending");
  drawFirstPage();
}

headers.forEach((header, column) => {
  header.firstChild.disabled = false;
  header.addEventListener("click", () => sortBy(header, column));
});
for (const link of document.querySelectorAll("a[data-kind]")) {
  link.addEventListener("click", () => {
    search.value = "";
    kind.value = link.dataset.kind;
    filterByKind();
  });
}
kind.addEventListener("change", filterByKind);
search.addEventListener("input", drawFirstPage);
more.addEventListener("click", () => {
  limit *= 2;
  draw();
});
search.hidden = kind.hidden = false;
draw();
