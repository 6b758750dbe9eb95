"""Writes a manual page."""

from release.usage import Usage


def escape(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")


def manual_page(usage: Usage, summary: str, companion: str) -> str:
    lines = [f'.TH {usage.name.upper()} 1 "" "dagd {usage.version}" "User Commands"', ".ad l"]
    lines += [".SH NAME", f"{usage.name} \\- {summary}"]
    lines += [".SH SYNOPSIS", f".B {usage.name}", escape(usage.synopsis)]
    lines += [".SH DESCRIPTION"]
    current = ""
    for section in usage.sections:
        holds_options = any(entry.term.startswith("-") for entry in section.entries)
        heading = "OPTIONS" if holds_options else section.heading.upper() or current
        if heading != current:
            lines.append(f".SH {heading}")
            current = heading
        elif section.prose and current:
            lines.append(".PP")
        if holds_options and section.heading not in ("", "Options"):
            lines.append(f".SS {escape(section.heading)}")
        lines += map(escape, section.prose)
        for entry in section.entries:
            lines += [".TP", f"\\fB{escape(entry.term)}\\fR", escape(entry.text)]
    lines += [".SH SEE ALSO", f".BR {companion} (1),", "and the manual in", ".IR share/doc/dagd ."]
    return "\n".join(lines) + "\n"
