"""dagc preview --format: graphs and the web page."""

import html.parser
import os
from unittest import mock
from xml.etree import ElementTree

from tests.benchmark.shapes import stores
from tests.e2e.case import GCD, Case
from tests.harness.product import ROOT

STAGES = ["build", "combine", "types", "vector-ops", "ops", "combine-legal", "select", "clean-up"]
NAME = r"</script><b>\22&amp;\5CN\0A\FF\EF\BF\BF"
SHOWN = r'</script><b>"&amp;\N\0A\FF\EF\BF\BF'
AWKWARD = f"""
@text = private constant [8 x i8] c"</p><i>\\00"
define void @"{NAME}"() {{
"<u>":
  call void @"{NAME}"(ptr @text) ; <s>
  ret void
}}
""".encode()


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text.decode())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


class PicturesTest(Case):
    def texts_in_svg(self, *arguments, stdin=b""):
        self.require("dot")
        output = self.output("preview", "--format=svg", *arguments, stdin=stdin)
        svg = ElementTree.fromstring(output)
        return [text.text for text in svg.iter("{http://www.w3.org/2000/svg}text")]

    def test_each_stage_has_a_graph(self):
        for path, words in (GCD, "urem|DIV|div"), (ROOT / "examples/saxpy.ll", "store|st.global"):
            for stage in STAGES:
                with self.subTest(path=path.name, stage=stage):
                    texts = self.texts_in_svg(path, f"--stage={stage}", f"--function={path.stem}")
                    self.assertIn(f"{path.stem} after {stage}", texts)
                    self.assertRegex("\n".join(texts), words)

    def test_edges(self):
        ir = b"define void @f(ptr %p) {\n%v = load i8, ptr %p\nstore i8 %v, ptr %p\nret void\n}"
        dot = self.output("preview", "--format=dot", "--stage=build", stdin=ir).decode()
        edges = {line.strip().split(" [")[0] for line in dot.splitlines() if "->" in line}
        self.assertEqual(edges, {"n0 -> n1", "n0 -> n2", "n1 -> n2", "n2 -> n3"})

    def test_names_stay_text(self):
        self.assertIn(f"{SHOWN} after combine-legal", self.texts_in_svg(stdin=AWKWARD))
        page = Page(self.output("preview", "--format=html", stdin=AWKWARD))
        self.assertIn(SHOWN, page.texts)
        self.assertIn('  "</p><i>" (8 bytes)', page.texts)
        tags = [tag for tag, _ in page.tags]
        self.assertEqual((tags.count("script"), set(tags) & {"b", "i", "u", "s"}), (1, set()))
        self.assertNotRegex(self.output("preview", stdin=AWKWARD).decode(), "[\0-\t\v-\x1f]")

    def test_the_page_has_every_stage_and_loads_nothing(self):
        page = Page(self.output("preview", "--format=html", "--function=gcd", GCD))
        panes = [attributes["data-name"] for tag, attributes in page.tags if tag == "article"]
        self.assertEqual(panes, ["IR", *STAGES, "machine code"])
        self.assertEqual([tag for tag, given in page.tags if given.keys() & {"src", "href"}], [])

    def test_refusals(self):
        def svg(ir):
            return self.daemon.dagc("preview", "--format=svg", stdin=ir)

        self.fails(svg("\n".join(stores(2000)).encode()), 1, "SVG is limited to")
        self.fails(svg(GCD.read_bytes()), 1, "--function")
        with mock.patch.dict(os.environ, PATH=str(self.folder)):
            self.fails(svg(AWKWARD), 1, "SVG needs Graphviz")
        self.fails(self.daemon.dagc("preview", "--format=dot", "--json", GCD), 2, "do not go with")
