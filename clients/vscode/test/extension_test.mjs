// Installs dagd.vsix in code-server, and uses it in Chromium. tools/test-editors runs this.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import console from "node:console";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

const [vsix, dagc, server, folder, screenshot] = process.argv.slice(2);

function write(name, content, mode = 0o644) {
  const file = path.join(folder, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content), { mode });
  return file;
}

write("demo/hash.c", `#include <stddef.h>
#include <stdint.h>

static uint32_t mix(uint32_t h) {
  h ^= h >> 16;
  h *= 0x85ebca6b;
  return h ^ (h >> 13);
}

uint32_t bucket(const char* key, size_t size) {
  uint32_t h = 5381;
  #pragma nounroll
  for (size_t i = 0; i < size; ++i)
    h = h * 33 + key[i];
  return mix(h) % 1024;
}
`);
write("demo/bits.ll", `define i32 @count(i32 %x) {\r
  %low = and i32 %x, 4095\r
  %bits = call i32 @llvm.ctpop.i32(i32 %low)\r
  ret i32 %bits\r
}\r
`);
const planted = write("demo/.vscode/program", `#!/bin/sh\ntouch "${folder}/ran"\n`, 0o755);
write("demo/.vscode/settings.json", {
  "dagd.path": planted,
  "dagd.clang": planted,
  "dagd.server": `unix:${folder}/none.sock`,
});
write("data/Machine/settings.json", { "dagd.path": dagc, "dagd.server": server });
write("data/User/settings.json", {
  "breadcrumbs.enabled": false,
  "chat.disableAIFeatures": true,
  "editor.fontFamily": "DejaVu Sans Mono",
  "editor.matchBrackets": "never",
  "editor.minimap.enabled": false,
  "editor.quickSuggestions": { other: "off" },
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "workbench.activityBar.location": "hidden",
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.enableExperiments": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.settings.enableNaturalLanguageSearch": false,
  "workbench.startupEditor": "none",
});

const flags = [
  `--config=${write("config.yaml", "auth: none")}`,
  `--user-data-dir=${folder}/data`,
  `--extensions-dir=${folder}/extensions`,
  "--disable-telemetry",
  "--disable-update-check",
];
const env = { PATH: process.env.PATH, HOME: folder, EXTENSIONS_GALLERY: "{}" };
execFileSync("code-server", [...flags, "--install-extension", vsix], { env });
const serving = ["--bind-addr=127.0.0.1:0", "--disable-proxy", "--disable-workspace-trust"];
const codeServer = spawn("code-server", [...flags, ...serving], { env, detached: true });

let browser, page;

async function until(what, holds) {
  for (const deadline = Date.now() + 120_000; !(await holds()); await sleep(100)) {
    assert(Date.now() < deadline, `${what}: gave up at\n${await page?.innerText("body")}`);
  }
  console.log(`ok: ${what}`);
}

// An editor's visible lines, each with the background colors that decorations give it.
function lines(group) {
  return page.evaluate((index) => {
    const { document, getComputedStyle } = globalThis;
    const editor = document.querySelectorAll(".editor-group-container")[index];
    const overlays = [...(editor?.querySelectorAll(".view-overlays .cdr") ?? [])];
    return [...(editor?.querySelectorAll(".view-line") ?? [])].map((line) => {
      const styles = overlays
        .filter((overlay) => overlay.parentElement.style.top === line.style.top)
        .map((overlay) => getComputedStyle(overlay));
      return {
        text: line.textContent.replace(/\s+/g, " "),
        linked: styles.some((style) => style.borderLeftWidth === "3px"),
        shaded: styles.some((style) => style.backgroundColor !== "rgba(0, 0, 0, 0)"),
      };
    });
  }, group);
}

function expectLine(what, group, pattern, property = "text") {
  return until(what, async () =>
    (await lines(group)).some((line) => pattern.test(line.text) && line[property]),
  );
}

async function pick(query, label) {
  await page.locator(".quick-input-box input").fill(query);
  await page.locator(".quick-input-list .monaco-list-row", { hasText: label }).first().click();
}

async function quickOpen(query, label) {
  await page.keyboard.press("F1");
  await pick(query, label);
}

const command = (title) => quickOpen(`>${title}`, title);
const goTo = (line, column) => quickOpen(`:${line}:${column}`, `${line}`);
const [SOURCE, PANE] = [0, 1];

try {
  let log = "";
  codeServer.stdout.on("data", (chunk) => (log += chunk));
  await until("code-server listens", () => /listening on http:\S+\s/.test(log));
  browser = await chromium.launch({
    executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: [
      "--disable-background-networking", "--disable-component-update", "--disable-quic",
      "--disable-sync", "--disable-gpu", "--disable-lcd-text",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
  page = await browser.newPage({ viewport: { width: 1180, height: 690 } });
  page.setDefaultTimeout(120_000);
  await page.goto(`${log.match(/listening on (http:\S+)/)[1]}?folder=${folder}/demo`);
  await page.getByRole("treeitem", { name: "hash.c" }).dblclick();
  await command("View: Close Primary Side Bar");

  await goTo(14, 15);
  await page.getByRole("button", { name: "Show Machine Code" }).click();
  await expectLine("C: the cursor's instructions are marked", PANE, /movsbl/, "linked");
  await page.keyboard.press("Control+Shift+ArrowLeft");
  await page.keyboard.insertText("65599");
  await expectLine("an edit adds a row", PANE, /^\+.*\$65599/, "shaded");
  await expectLine("and removes some", PANE, /^-.*shll/, "shaded");
  await goTo(15, 1);
  await page.mouse.move(300, 600); // Off the divider, which would light up.
  await expectLine("the mark follows the cursor", PANE, /\$16/, "linked");
  if (screenshot) await page.locator(".part.editor").screenshot({ path: screenshot });
  await page.locator(".view-line", { hasText: "$16" }).first().click();
  await expectLine("a row marks its inlined line", SOURCE, />> 16/, "linked");

  await command("View: Focus First Editor Group");
  await quickOpen("bits.ll", "bits.ll");
  await expectLine("IR", PANE, /# count/);
  await command("dagd: Select Target and CPU");
  await pick("x86-64-v3", "x86-64-v3");
  await expectLine("another CPU", PANE, /popcntl/);
  await command("dagd: Toggle AT&T and Intel Syntax");
  await expectLine("Intel syntax", PANE, /popcnt eax/);
  await command("dagd: Select Target and CPU");
  await pick("sm_80", "sm_80");
  await expectLine("a GPU", PANE, /popc\.b32/);

  await goTo(2, 5);
  await command("Show or Focus Hover");
  await until("hover", () => page.getByText(`%low i32 ${"0".repeat(20)}?`).first().isVisible());
  await goTo(2, 26);
  await page.keyboard.insertText(" oops");
  await expectLine("an error in the pane", PANE, /# line 2: /);
  await until("a diagnostic", () => page.locator(".squiggly-error").first().isVisible());
  assert(!fs.existsSync(`${folder}/ran`), "a workspace setting named the program to run");
} catch (error) {
  if (screenshot) await page?.screenshot({ path: screenshot });
  throw error;
} finally {
  await browser?.close();
  process.kill(-codeServer.pid, "SIGKILL");
  await once(codeServer, "exit");
}
