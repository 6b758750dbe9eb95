"""Compiles random modules from llvm-stress, with dagd's own checks on."""

import sys
from pathlib import Path

from tests.fuzz import campaign
from tests.harness.product import Daemon


def main() -> int:
    parser = campaign.parser("stress", __doc__, count=200)
    parser.add_argument("--size", type=int, default=200, help="instructions in each module")
    arguments = parser.parse_args()

    def case(daemon: Daemon, seed: int, folder: Path) -> None:
        shape = [f"-seed={seed}", f"-size={arguments.size}"]
        campaign.run_tool("llvm-stress-22", *shape, "-o", "case.ll", folder=folder)
        cpu = arguments.march[seed % len(arguments.march)]
        campaign.emit_object(daemon, folder / "case.ll", f"-mcpu={cpu}")

    return campaign.run(arguments, case)


if __name__ == "__main__":
    sys.exit(main())
