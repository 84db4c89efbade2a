// Opens figures to their evidence, and filters the index. Data reaches the page as text nodes only.

const dialog = document.querySelector("dialog");

// Shows the characters that would steer or reorder a line as escapes, as the rest of the page does.
function inert(text) {
  return text.replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });
}

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.map((child) => (typeof child === "string" ? inert(child) : child)));
  return node;
}

const count = (number) => number.toLocaleString("en");

function amount(number) {
  const digits =
    Math.abs(number) < 1000 ? { maximumSignificantDigits: 6 } : { maximumFractionDigits: 2 };
  return number.toLocaleString("en", digits);
}

const sum = (terms) => terms.reduce((total, term) => total + term, 0);
const signed = (term) => (term < 0 ? `(${amount(term)})` : amount(term));
const added = (terms) => (terms.length > 1 ? `(${terms.map(signed).join(" + ")})` : signed(terms[0]));

// Each gives its name, its formula and its value. They mirror the tracer's operations.
const operations = {
  sum: (...terms) => ["A sum", terms.map(signed).join(" + "), sum(terms)],
  mean: (...terms) => ["A mean", `${added(terms)} ÷ ${terms.length}`, sum(terms) / terms.length],
  difference(a, ...b) {
    const sides = [signed(a), added(b)];
    return ["A difference", (a < sum(b) ? sides.reverse() : sides).join(" − "), Math.abs(a - sum(b))];
  },
  ratio: (a, ...b) => ["A ratio", `${amount(a)} ÷ ${added(b)}`, a / sum(b)],
  change: (a, ...b) => ["A change", `(${amount(a)} − ${added(b)}) ÷ ${added(b)}`, a / sum(b) - 1],
  share: (a, ...b) => ["A share", `${amount(a)} ÷ ${added([a, ...b])}`, a / (a + sum(b))],
  complement: (a) => ["The rest", `${a > 1 ? 100 : 1} − ${signed(a)}`, (a > 1 ? 100 : 1) - a],
};

function explain({ operation, cells }) {
  if (operation in operations) {
    const [name, formula, value] = operations[operation](...cells.map((cell) => cell.value));
    const working = element("span", "formula", `${formula} = ${amount(value)}`);
    return element("p", "", `${name} of the marked values: `, working);
  }
  const { result, row, column } = cells[0];
  if (row === null) return element("p", "", `The number of rows in ${result}.`);
  return element("p", "", "From the column ", element("b", "", column), ` of ${result}, marked below.`);
}

const isNumeric = ({ type }) => /^(U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|DOUBLE|FLOAT|DECIMAL.*)$/.test(type);

function rowsTable({ columns, rows, row_numbers }, cells) {
  const align = columns.map((column) => (isNumeric(column) ? "number" : ""));
  const head = columns.map(({ name }, c) => element("th", align[c], name));
  const body = rows.map((row, r) => {
    const cited = cells.filter((cell) => cell.row === row_numbers[r]);
    const values = row.map((value, c) => {
      const marked = cited.some((cell) => cell.column === columns[c].name);
      const text = value ?? element("i", "", "NULL");
      return element("td", align[c], marked ? element("mark", "", text) : text);
    });
    const place = element("td", "place", count(row_numbers[r] + 1));
    return element("tr", cited.length ? "cited" : "", place, ...values);
  });
  const table = element("table", "", element("tr", "", element("th", "place"), ...head), ...body);
  return element("div", "scrolls rows", table);
}

const keywords =
  /('(?:[^']|'')*'|"[^"]*")|\b(select|from|where|and|or|not|as|is|null|in|on|with|join|left|group by|order by|having|limit|desc|case|when|then|else|end|between|distinct|filter|over|union|all)\b/i;

function sqlBlock(sql) {
  const breaksLine = (word) => !sql.includes("\n") && /^(from|where|group by|order by)$/i.test(word);
  const keyword = (word) => element("b", breaksLine(word) ? "clause" : "", word);
  // Splitting yields plain text, a quoted part and a keyword, in turn.
  const parts = sql.split(keywords).map((part, i) => (part && i % 3 === 2 ? keyword(part) : part));
  return element("pre", "", ...parts.filter(Boolean));
}

// A scan's row ends with a value for each period, which the chart already shows.
function withoutPeriods(result, cells) {
  const isPeriod = (name) => name?.startsWith("period_");
  if (cells.some((cell) => isPeriod(cell.column))) return result;
  const columns = result.columns.filter((column) => !isPeriod(column.name));
  return { ...result, columns, rows: result.rows.map((row) => row.slice(0, columns.length)) };
}

function resultSection(result, cells) {
  const total = `${count(result.row_count)} ${result.row_count === 1 ? "row" : "rows"}`;
  const size = element("small", "", cells.some((cell) => cell.row === null) ? element("mark", "", total) : total);
  const section = element("section", "", element("h3", "", `${result.name} `, size));
  if (result.sql) section.append(sqlBlock(result.sql));
  if (!cells.length || !result.rows.length) return section;
  const fromScan = result.name.startsWith("Scan");
  section.append(rowsTable(fromScan ? withoutPeriods(result, cells) : result, cells));
  if (result.rows.length < result.row_count)
    section.append(element("p", "aside", `Only the ${count(result.rows.length)} that the model saw are kept.`));
  if (fromScan)
    section.append(element("p", "aside", "The query gives the observed value. The scan worked out the others, and estimated what was expected."));
  return section;
}

// The results that hold the cells, and then those that their queries read.
function resultSections(cells, results) {
  const names = new Set(cells.map((cell) => cell.result));
  const sections = [];
  for (const name of names) {
    const result = results.find((candidate) => candidate.name === name);
    if (!result) continue;
    for (const [, number] of result.sql?.matchAll(/\bOut\[(\d+)\]/gi) ?? []) names.add(`Out[${number}]`);
    sections.push(resultSection(result, cells.filter((cell) => cell.result === name)));
  }
  return sections;
}

function openFigure(button) {
  const brief = button.closest(".brief");
  const { figures, results = [] } = JSON.parse(brief.querySelector("script").textContent);
  const figure = figures[button.dataset.figure];
  const title = element("h2", "", `${figure.text} `, element("small", figure.status, figure.status));
  title.id = "evidence-title";
  const doubt = brief.querySelector(`[data-doubt="${button.dataset.figure}"]`);
  const body = doubt
    ? [element("p", "", doubt.textContent)]
    : [explain(figure), ...resultSections(figure.cells, results)];
  document.getElementById("evidence").replaceChildren(title, ...body);
  button.classList.add("opened");
  dialog.addEventListener("close", () => button.classList.remove("opened"), { once: true });
  dialog.showModal();
  for (const rows of dialog.querySelectorAll(".rows")) {
    const cell = rows.querySelector("mark")?.parentNode;
    if (!cell) continue;
    const right = cell.offsetLeft + cell.offsetWidth;
    rows.scrollTo(right - rows.clientWidth, cell.offsetTop - rows.clientHeight / 2);
  }
}

// The briefs just above take their true heights first, or they would shift it after the jump.
function prepareJump(brief) {
  brief.open = true;
  const articles = [...document.querySelectorAll("article:not([hidden])")];
  const end = articles.indexOf(brief) + 1 || articles.length;
  for (const near of articles.slice(Math.max(end - 8, 0), end)) near.classList.add("near");
}

document.addEventListener("click", ({ target }) => {
  const figure = target.closest("button.figure");
  const entry = target.closest(".entries a");
  if (figure) openFigure(figure);
  else if (entry) prepareJump(document.getElementById(entry.hash.slice(1)));
  else if (target === dialog || target.closest(".close")) dialog.close();
});

function enableFilter(input) {
  const entries = [...document.querySelectorAll(".entries a")].map((link) => ({
    link,
    brief: document.getElementById(link.hash.slice(1)),
    text: link.textContent.toLowerCase(),
  }));
  const quiet = document.getElementById("quiet");
  input.hidden = entries.length < 8;
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    let shown = 0;
    for (const { link, brief, text } of entries) {
      link.hidden = brief.hidden = !words.every((word) => text.includes(word));
      shown += !link.hidden;
    }
    if (quiet) quiet.hidden = !quiet.querySelector(".brief:not([hidden])");
    input.nextElementSibling.value = words.length ? `${count(shown)} of ${count(entries.length)}` : "";
  });
}

document.querySelectorAll("nav input").forEach(enableFilter);
