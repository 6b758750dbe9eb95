"""Uses the page of `dagc preview` in Chromium. SCREENSHOT names a PNG file to save it in."""

import html
import json
import os
import re

from tests.e2e.case import Case
from tests.e2e.pictures_test import AWKWARD, SHOWN

SOURCE = b"""static inline unsigned mix(unsigned h) { return (h ^ (h >> 15)) * 0x2c1b3c6d; }

unsigned bucket(const unsigned char* key, long size) {
  unsigned h = 5381;
  for (long i = 0; i < size; ++i) h = h * 33 + key[i];
  return mix(h) % 1000;
}

int other(void) { return 0; }
"""

HELPERS = """
const all = (query) => [...document.querySelectorAll(query)];
const named = (query, text) => all(query).find((each) => each.textContent.includes(text));
const fire = (target, type) => target.dispatchEvent(new MouseEvent(type, {bubbles: true}));
const lit = () => all("article:not([hidden]) .lit")
    .map((row) => [row.closest("article").dataset.name, row.textContent]);
"""


class PageTest(Case):
    def use(self, ir, steps, *flags):
        """What the function body `steps` returns in the page."""
        page = self.folder / "page.html"
        script = f"document.body.dataset.result = JSON.stringify((() => {{ {steps} }})());"
        text = self.output("preview", "--format=html", stdin=ir).decode()
        page.write_text(f"{text}<script>{HELPERS}{script}</script>", encoding="utf-8")
        flags += ("--no-sandbox",) * (os.geteuid() == 0)
        flags += ("--disable-gpu", "--no-first-run", "--disable-background-networking")
        flags += ("--disable-component-update", "--disable-sync", "--window-size=1800,620")
        profile = f"--user-data-dir={self.folder}/profile"
        command = ["chromium", "--headless", "--dump-dom", profile, *flags, page.as_uri()]
        dom = self.succeeds(self.run_program(*command)).decode()
        return json.loads(html.unescape(re.search(r'data-result="([^"]*)"', dom)[1]))

    def bucket(self):
        (self.folder / "hash.c").write_bytes(SOURCE)
        flags = ["-O1", "-gline-tables-only", "-fno-discard-value-names", "-c", "-emit-llvm", "-o-"]
        return self.succeeds(self.run_program("clang-22", *flags, self.folder / "hash.c"))

    def test_pointing_lights_up_every_stage(self):
        steps = """
            fire(named("article:last-child p", "$15"), "mouseover");
            const shift = [lit(), all("footer")[0].textContent];
            fire(named("article p", "urem"), "mouseover");
            return [...shift, lit()];"""
        screenshot = [f"--screenshot={path}" for path in [os.environ.get("SCREENSHOT")] if path]
        shift, footer, remainder = self.use(self.bucket(), steps, *screenshot)
        self.assertLessEqual({"IR", "build", "select", "machine code"}, dict(shift).keys())
        self.assertIn("lshr", dict(shift)["IR"])
        self.assertRegex(footer, r"c1 e. 0f +hash.c:1:\d+ in mix, inlined at hash.c:6:")
        self.assertTrue(any("imul" in text for pane, text in remainder if pane == "machine code"))
        self.assertNotIn("$15", str(remainder))

    def test_clicks_keys_and_choices(self):
        steps = """
            named("article p", "lshr").click();
            document.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowDown"}));
            const stepped = lit()[0][1];
            named("button", "build").click();
            all("select")[0].selectedIndex = 1;
            fire(all("select")[0], "change");
            const shown = all("article:not([hidden])");
            return [stepped, shown.map((pane) => pane.dataset.name), shown[0].textContent];"""
        stepped, panes, ir = self.use(self.bucket(), steps)
        self.assertIn("xor", stepped)
        self.assertNotIn("build", panes)
        self.assertIn("@other", ir)

    def test_names_stay_text(self):
        steps = 'return [all("option")[0].textContent, all("b, i, u, s").length];'
        self.assertEqual(self.use(AWKWARD, steps), [SHOWN, 0])
