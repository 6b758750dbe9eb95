"""Tries dagd as a build farm uses it, all on loopback. See docs/farm.md."""

import argparse
import time

from tests.farm import damage, googletest, soak
from tests.harness.product import build_product

TRIALS = {"soak": soak.run, "damage": damage.run, "googletest": googletest.run}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m tests.farm", description=__doc__)
    parser.add_argument("--short", action="store_true", help="the small form that CI runs")
    parser.add_argument("trials", nargs="*", help=f"of {', '.join(TRIALS)}; default: all")
    arguments = parser.parse_args()
    if unknown := set(arguments.trials) - set(TRIALS):
        parser.error(f"no such trial: {', '.join(unknown)}")
    build_product()
    for name in arguments.trials or TRIALS:
        start = time.monotonic()
        TRIALS[name](arguments.short)
        print(f"{name}: passed in {time.monotonic() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
