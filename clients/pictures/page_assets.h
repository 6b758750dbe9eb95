// The style and the script of the page that shows previews.
#pragma once

#include "absl/strings/string_view.h"

namespace dagd {

inline constexpr absl::string_view kPageStyle = R"css(
:root { color-scheme: light dark; --paper: #fff; --bar: #f1f5f9; --rule: #cbd5e1; --ink: #0f172a;
  --quiet: #64748b; --accent: #2563eb; --lit: #fde047; --tint: 80% 94%; }
@media (prefers-color-scheme: dark) {
  :root { --paper: #0f172a; --bar: #1e293b; --rule: #334155; --ink: #e2e8f0; --quiet: #94a3b8;
    --accent: #60a5fa; --lit: #854d0e; --tint: 35% 17%; }
}
body { margin: 0; height: 100vh; display: flex; flex-direction: column; background: var(--paper);
  color: var(--ink); font: 13px system-ui, sans-serif; }
header, footer { background: var(--bar); padding: 8px 12px; }
header { display: flex; flex-wrap: wrap; gap: 8px 14px; align-items: center; }
footer { border-top: 1px solid var(--rule); height: 2.8em; line-height: 1.4; overflow: auto;
  white-space: pre-wrap; }
select { max-width: 40vw; font: inherit; font-weight: 600; padding: 3px; }
nav { margin-left: auto; display: flex; flex-wrap: wrap; gap: 4px; }
button { font: inherit; padding: 2px 10px; border: 1px solid var(--rule); border-radius: 12px;
  background: none; color: var(--quiet); cursor: pointer; }
button[aria-pressed=true] { background: var(--accent); border-color: var(--accent);
  color: var(--paper); }
main { flex: 1; min-height: 0; display: flex; overflow-x: auto; border-top: 1px solid var(--rule); }
article { flex: 1 0 230px; width: 0; display: flex; flex-direction: column;
  border-right: 1px solid var(--rule); }
article:first-child, article:last-child { flex-grow: 3; flex-basis: 330px; }
article[hidden] { display: none; }
h2 { margin: 0; padding: 5px 10px; font-size: inherit; border-bottom: 1px solid var(--rule); }
small, #summary, .quiet, .margin { color: var(--quiet); font-weight: normal; }
.rows { overflow: auto; flex: 1; position: relative; font: 12px/18px ui-monospace, monospace; }
.rows > div { width: max-content; min-width: 100%; }
p { margin: 0; padding: 0 8px 0 4px; white-space: pre; border-left: 3px solid transparent; }
p[data-ir] { cursor: pointer; }
.tinted { background: hsl(var(--hue) var(--tint)); }
.label { font-weight: 600; color: var(--accent); }
.margin { display: inline-block; min-width: 4ch; margin-right: 1.5ch; text-align: right; }
.remark { color: var(--accent); font-style: italic; }
.lit { background: var(--lit); }
.used { border-left-color: var(--accent); }
)css";

inline constexpr absl::string_view kPageScript = R"js(
"use strict";
const [select, main, nav, footer] =
    ["select", "main", "nav", "footer"].map((name) => document.querySelector(name));
const hint = "Point at a line to light up what came from the same IR instruction. " +
    "Click to bring those lines side by side; the arrow keys then step.";
const chosenPanes = new Map();
let rowsOfIr = new Map();
let marked = [];
let pinned = null;

function addToggle(pane) {
  const button = nav.appendChild(document.createElement("button"));
  const show = (isShown) => {
    pane.hidden = !isShown;
    button.setAttribute("aria-pressed", isShown);
  };
  button.textContent = pane.dataset.name;
  button.onclick = () => {
    chosenPanes.set(pane.dataset.name, pane.hidden);
    show(pane.hidden);
  };
  show(chosenPanes.get(pane.dataset.name) ?? !pane.hidden);
}

function showFunction() {
  const template = document.querySelectorAll("template")[select.selectedIndex];
  if (!template) {
    footer.textContent = "The module defines no function.";
    return;
  }
  main.replaceChildren(template.content.cloneNode(true));
  document.getElementById("summary").textContent = template.dataset.summary;
  nav.replaceChildren();
  for (const pane of main.children) addToggle(pane);
  rowsOfIr = new Map();
  for (const row of main.querySelectorAll("[data-ir]")) {
    if (!rowsOfIr.has(row.dataset.ir)) rowsOfIr.set(row.dataset.ir, []);
    rowsOfIr.get(row.dataset.ir).push(row);
  }
  for (const [ir, rows] of rowsOfIr) {
    for (const row of rows.length > 1 ? rows : []) {
      row.classList.add("tinted");
      row.style.setProperty("--hue", 100 + (ir * 111) % 290);
    }
  }
  light(pinned = null);
}

function light(row) {
  for (const old of marked) old.classList.remove("lit", "used");
  marked = [];
  footer.textContent = hint;
  if (!row) return;
  const linked = rowsOfIr.get(row.dataset.ir);
  const used = (row.dataset.uses || "").split(" ").filter(Boolean)
      .flatMap((id) => row.parentNode.querySelector(`[data-id="${id}"]`) ?? []);
  for (const each of linked) each.classList.add("lit");
  for (const each of used) each.classList.add("used");
  marked = [...linked, ...used];
  const details = [row.dataset.bytes, linked[0].dataset.place].filter(Boolean).join("     ");
  footer.textContent = linked[0].lastChild.textContent.trim() + "\n" + details;
}

function pin(row) {
  light(pinned = row);
  const scroller = (each) => each.closest(".rows");
  row.scrollIntoView({block: "nearest", inline: "nearest"});
  const height = row.offsetTop - scroller(row).scrollTop;
  const done = new Set([scroller(row)]);
  for (const each of rowsOfIr.get(row.dataset.ir)) {
    if (!done.has(scroller(each))) scroller(each).scrollTop = each.offsetTop - height;
    done.add(scroller(each));
  }
}

main.onmouseover = (event) => light(event.target.closest("[data-ir]") ?? pinned);
main.onmouseleave = () => light(pinned);
main.onclick = (event) => {
  const row = event.target.closest("[data-ir]");
  if (row && row !== pinned) pin(row); else light(pinned = null);
};
document.onkeydown = (event) => {
  const step = {ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling"}[event.key];
  if (!step || !pinned || event.target === select) return;
  let row = pinned[step];
  while (row && !row.dataset.ir) row = row[step];
  if (row) pin(row);
  event.preventDefault();
};
select.onchange = showFunction;
showFunction();
)js";

}  // namespace dagd
