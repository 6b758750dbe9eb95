"""Results as Markdown tables."""

import statistics
from dataclasses import dataclass, field

Row = dict[str, float]


@dataclass
class Table:
    title: str
    rows: dict[str, Row] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    held_out: list[str] = field(default_factory=list)

    def means(self) -> dict[str, Row]:
        """Geometric means of the ratios, which are the columns with a slash in their name."""
        groups = {"geometric mean": list(self.rows)}
        if 0 < sum(name in self.held_out for name in self.rows) < len(self.rows):
            groups["of tuned"] = [name for name in self.rows if name not in self.held_out]
            groups["of held out"] = [name for name in self.rows if name in self.held_out]
        ratios = [column for column in self._columns() if "/" in column]
        if len(self.rows) < 2 or not ratios:
            return {}
        return {
            f"{label} ({len(names)})": {
                column: statistics.geometric_mean(self.rows[name][column] for name in names)
                for column in ratios
                if all(self.rows[name][column] > 0 for name in names)
            }
            for label, names in groups.items()
        }

    def _columns(self) -> list[str]:
        return list(next(iter(self.rows.values()), {}))

    def __str__(self) -> str:
        columns = self._columns()
        cells = [["", *columns]]
        for name, row in (self.rows | self.means()).items():
            label = name + (" (held out)" if name in self.held_out else "")
            cells.append([label, *(_number(column, row.get(column)) for column in columns)])
        widths = [max(len(line[i]) for line in cells) for i in range(len(columns) + 1)]
        cells.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
        grid = [
            "| " + " | ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])])
            for line in cells
        ]
        parts = [
            f"### {self.title}",
            "\n".join(f"{line} |" for line in grid) if self.rows else "",
            "\n".join(f"- {name}: {reason}" for name, reason in self.failures.items()),
        ]
        return "\n\n".join(filter(None, parts)) + "\n"


def _number(column: str, value: float | None) -> str:
    if value is None:
        return ""
    if "/" in column:
        return f"{value:.2f}"
    return f"{value:.0f}" if isinstance(value, int) or value >= 100 else f"{value:.1f}"
