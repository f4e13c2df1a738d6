"use strict";
// Only a screenful of each table is in the document, however many rows it has.
const SHOWN = 10;
const tables = JSON.parse(document.getElementById("data").textContent);
const urlOf = (place) => tables[0][place][0];

function textOrLink(text) {
  if (!/^https?:\/\/\S+$/.test(text)) return document.createTextNode(text);
  return Object.assign(document.createElement("a"), { href: text, textContent: text, rel: "noreferrer" });
}

function pageList(places) {
  if (places.length < 2) return textOrLink(places.length ? urlOf(places[0]) : "");
  const list = document.createElement("details");
  list.appendChild(document.createElement("summary")).textContent = `${places.length.toLocaleString()} pages`;
  list.addEventListener("toggle", () => {
    for (const place of places) list.appendChild(document.createElement("div")).append(textOrLink(urlOf(place)));
  }, { once: true });
  return list;
}

function compare(a, b) {
  if (Array.isArray(a)) return a.length - b.length;
  if (a === null || b === null) return (a !== null) - (b !== null);
  return (a > b) - (a < b);
}

function setUp(section, all) {
  const search = section.querySelector("input");
  const [back, on] = section.querySelectorAll("nav button");
  const heads = [...section.querySelectorAll("th")];
  const texts = new Map();
  let rows = all;
  let first = 0;

  function show() {
    const body = section.querySelector("tbody");
    body.replaceChildren();
    for (const row of rows.slice(first, first + SHOWN)) {
      const line = body.insertRow();
      for (const value of row) {
        const cell = line.insertCell();
        cell.className = typeof value === "number" ? "number" : "";
        cell.append(Array.isArray(value) ? pageList(value) : textOrLink(String(value ?? "")));
      }
    }
    const last = Math.min(first + SHOWN, rows.length);
    section.querySelector(".place").textContent = `${last && first + 1}–${last} of ${rows.length.toLocaleString()}`;
    back.disabled = first === 0;
    on.disabled = last === rows.length;
  }

  function textOf(row) {
    if (!texts.has(row)) {
      const cells = row.map((value) => (Array.isArray(value) ? value.map(urlOf).join("\n") : value));
      texts.set(row, cells.join("\n").toLowerCase());
    }
    return texts.get(row);
  }

  function select() {
    const wanted = search.value.trim().toLowerCase();
    rows = wanted ? all.filter((row) => textOf(row).includes(wanted)) : [...all];
    const column = heads.findIndex((head) => head.ariaSort);
    if (column >= 0) {
      const sign = heads[column].ariaSort === "ascending" ? 1 : -1;
      rows.sort((a, b) => sign * compare(a[column], b[column]));
    }
    first = 0;
    show();
  }

  search.addEventListener("input", select);
  back.addEventListener("click", () => { first -= SHOWN; show(); });
  on.addEventListener("click", () => { first += SHOWN; show(); });
  for (const head of heads) {
    head.addEventListener("click", () => {
      const order = head.ariaSort === "ascending" ? "descending" : "ascending";
      for (const other of heads) other.ariaSort = other === head ? order : null;
      select();
    });
  }
  show();
}

document.querySelectorAll("section").forEach((section, at) => tables[at].length && setUp(section, tables[at]));
