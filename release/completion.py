"""Writes shell completion."""

import shlex

from release.usage import Entry, Usage

BASH = """\
_{name}() {{
  local line=${{COMP_LINE:0:COMP_POINT}} command='' word words choices=''
  read -ra words <<<"$line"
  [[ $line == *' ' ]] && words+=('')
  for word in "${{words[@]:1:${{#words[@]}}-2}}"; do
    [[ $word == -* || -n $command ]] && continue
    [[ ' {commands} ' == *" $word "* ]] && command=$word
  done
  word=${{words[-1]}}
  case $command:$word in
{cases}
  esac
  # Bash replaces only what follows an equals sign. With no choices it offers files.
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "${{word#*=}}")
  [[ ${{COMPREPLY[0]-}} != *= ]] || compopt -o nospace 2>/dev/null
  return 0
}}
complete -o default -F _{name} {name}
"""

ZSH = """\
#compdef {name}
local context state state_descr line
local -A opt_args
_arguments -C {options} '1: :->command' '*:: :->rest' && return
case $state:$line[1] in
  command:*) local -a known=({commands}); _describe command known ;;
{cases}
esac
"""


def bash_completion(usage: Usage) -> str:
    commands = [command.name for command in usage.commands]
    cases: list[tuple[str, list[str]]] = []
    for command in ["", *commands]:
        options = usage.options(command)
        cases += [(f"{command}:{o.name}=*", o.choices) for o in options if o.choices]
        cases += [(f"{command}:-*=*", []), (f"{command}:-*", [o.spelling for o in options])]
    cases.append((":*", commands))
    lines = [f"    {case}) choices={shlex.quote(' '.join(words))} ;;" for case, words in cases]
    return BASH.format(name=usage.name, commands=" ".join(commands), cases="\n".join(lines))


def zsh_option(option: Entry) -> str:
    text = option.text.replace("[", "\\[").replace("]", "\\]")
    if not option.value:
        return shlex.quote(f"{option.name}[{text}]")
    action = {"FILE": "_files", "DIR": "_files -/"}.get(option.value, " ")
    if option.choices:
        action = f"({' '.join(option.choices)})"
    name = option.spelling if option.spelling != option.name else option.name + "+"
    value = option.value.replace(":", "\\:")
    return shlex.quote(f"*{name}[{text}]:{value}:{action}")


def zsh_completion(usage: Usage) -> str:
    def options(command: str) -> str:
        return " ".join(map(zsh_option, usage.options(command)))

    if not usage.commands:
        return f"#compdef {usage.name}\n_arguments {options('')}\n"
    cases = []
    for command in usage.commands:
        operands = "'*:file:_files'" if "FILE" in command.value else ""
        if "COMPILER" in command.value:
            operands = "'*::command:_normal'"
        if options(command.name) or operands:
            cases.append(f"  rest:{command.name}) _arguments {options(command.name)} {operands} ;;")
    commands = " ".join(shlex.quote(f"{c.name}:{c.text}") for c in usage.commands)
    shared = " ".join(zsh_option(o) for o in usage.options() if o.name == "--server")
    return ZSH.format(name=usage.name, options=shared, commands=commands, cases="\n".join(cases))
