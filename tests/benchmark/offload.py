"""What a call costs on the ways that a build takes: over TLS to a farm, and through `dagc cc`."""

from tests.benchmark.corpus import Module
from tests.benchmark.measures import Bench, Command, fastest
from tests.benchmark.table import Row, Table
from tests.harness.farm import Farm
from tests.harness.product import DAGC

ONE_LINE_REPEATS = 10


def through_farm(bench: Bench, module: Module) -> Row:
    bench.emit(module)  # Says so if it is refused.
    with Farm("--drain-notice=0") as farm:
        settings = [f"{k}={v}" for k, v in farm.environment.items() if k.startswith("DAGD_")]
        dagc: Command = ["env", *settings, DAGC, "emit", *module.flags, module.path]
        commands: dict[str, Command] = {
            "llc -O2": bench.llc(module, 2),
            "uncached": [*dagc, "--no-cache", "--jobs=1", "-o", bench.output],
            "cached": [*dagc, "-o", bench.output],
        }
        fastest({"warm-up": commands["cached"]}, 2 * len(farm.replicas))
        row = fastest(commands, bench.repeats)
    return row | {f"llc -O2 / {way}": row["llc -O2"] / row[way] for way in ["uncached", "cached"]}


def through_launcher(bench: Bench) -> Table:
    source = bench.scratch / "small.c"
    source.write_text("int twice(int x) { return 2 * x; }\n")
    clang: Command = ["clang-22", "-O2", "-c", source, "-o", bench.output]
    commands = {"clang": clang, "dagc cc": bench.daemon.command("cc", "--no-cache", *clang)}
    row = fastest(commands, bench.repeats * ONE_LINE_REPEATS)
    return Table("Compile time of one line of C, ms", rows={source.name: row})
