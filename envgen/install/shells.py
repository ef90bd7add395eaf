"""Statements in each shell's language. Whatever text they are given stays text."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence

# Says why a command cannot start, where `exec` would give a line number of this script. It starts no process.
_CHECK_COMMAND = """\
_envgen_refuse() { printf 'error: `%s` %s\\n' "$1" "$2" >&2; exit "$3"; }
case ${1-} in
  */*)
    [ -e "$1" ] || _envgen_refuse "$1" "does not exist; check the path" 127
    [ ! -d "$1" ] || _envgen_refuse "$1" "is a folder; name a program" 126
    [ -x "$1" ] ;;
  '') [ $# = 0 ] || _envgen_refuse "" "is no program's name; check the command's quoting" 127 ;;
  *)
    _envgen_hint="check its name, or add its package"
    [ ! -f "$1" ] || _envgen_hint="give its interpreter first, such as python"
    [ -z "${BASH_VERSION-}" ] || type -P -- "$1" >/dev/null ||
      _envgen_refuse "$1" "is not a program in the environment or on PATH; $_envgen_hint" 127
    unset _envgen_hint
    [ -z "${BASH_VERSION-}" ] || { set -h; hash -- "$1" 2>/dev/null; } ;;
esac || _envgen_refuse "$1" "is not executable; give its interpreter first, or use chmod +x" 126
"""
# Packages' scripts may print, read and use `set --`, so they run in a function, away from the command's streams.
_SOURCE = """
_envgen_source() { . "$_envgen_script"; }
_envgen_source_each() {
  for _envgen_script in "$@"; do
    if [ -f "$_envgen_script" ]; then _envgen_source >&2 </dev/null; fi
  done
}
"""
SOURCE_ARGUMENTS = _SOURCE + '_envgen_source_each "$@"\n'
# CEP 32 orders the scripts by code point, and a shell by its locale. So the names are listed in the C locale.
ACTIVATE = (
    _SOURCE
    + """_envgen_activate() {
  _envgen_locale=${LC_ALL+=$LC_ALL}
  LC_ALL=C
  set -- "$CONDA_PREFIX"/etc/conda/activate.d/*.sh
  if [ -n "$_envgen_locale" ]; then { LC_ALL=${_envgen_locale#=}; } 2>/dev/null; else unset LC_ALL; fi
  _envgen_source_each "$@"
}
_envgen_activate
"""
)
ACTIVATE_THEN_EXEC = ACTIVATE + _CHECK_COMMAND + 'exec "$@"\n'


class Variable(str):
    """Stands for a variable's value among the parts of a word."""


class Dialect:
    """bash, zsh and any POSIX shell."""

    def quote(self, text: str) -> str:
        return shlex.quote(text)

    def word(self, *parts: str) -> str:
        return "".join(f'"${part}"' if isinstance(part, Variable) else self.quote(part) for part in parts)

    def export(self, name: str, *parts: str) -> str:
        return f"export {name}={self.word(*parts)}"

    def unset(self, name: str) -> str:
        return f"unset {name}"

    def if_set(self, name: str, then: str, otherwise: str) -> str:
        return f'if [ -n "${{{name}+set}}" ]; then {then}; else {otherwise}; fi'

    def if_filled(self, name: str, then: str, otherwise: str) -> str:
        return f'if [ -n "${{{name}-}}" ]; then {then}; else {otherwise}; fi'

    def prepend(self, name: str, separator: str, *parts: str) -> str:
        """Never leaves an empty entry, which in a search path would mean the working directory."""
        return self.if_filled(name, self.export(name, *parts, separator, Variable(name)), self.export(name, *parts))

    def save(self, name: str, into: str) -> str:
        return self.if_set(name, self.export(into, Variable(name)), self.unset(into))

    def put_back(self, name: str, saved: str) -> str:
        return self.if_set(saved, f"{self.export(name, Variable(saved))}; {self.unset(saved)}", self.unset(name))

    def attempt(self, words: Sequence[str]) -> str:
        """Runs a program, whose failure stops nothing."""
        return " ".join(map(self.quote, words)) + " || true"

    def script(self, lines: Sequence[str]) -> str:
        return "".join(f"{line}\n" for line in lines if line)

    def mark_prompt(self, label: str) -> str:
        return f'_envgen_prompt="${{_envgen_prompt-${{PS1-}}}}"; PS1={self.quote(f"({label}) ")}"$_envgen_prompt"'

    def undo_function(self, name: str, body: list[str]) -> str:
        prompt = 'PS1="${_envgen_prompt-}"; unset _envgen_prompt'
        return "\n  ".join([f"{name}() {{", *body, prompt, f"unset -f {name}"]) + "\n}"


class Fish(Dialect):
    def quote(self, text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"

    def export(self, name: str, *parts: str) -> str:
        return f"set -gx {name} {self.word(*parts)}"

    def unset(self, name: str) -> str:
        return f"set -e {name}; true"

    def if_set(self, name: str, then: str, otherwise: str) -> str:
        return f"if set -q {name}; {then}; else; {otherwise}; end"

    def if_filled(self, name: str, then: str, otherwise: str) -> str:
        return f'if test -n "${name}"; {then}; else; {otherwise}; end'

    def mark_prompt(self, label: str) -> str:
        keep = "functions -q _envgen_prompt; or functions -c fish_prompt _envgen_prompt"
        marked = f"function fish_prompt; echo -n {self.quote(f'({label}) ')}; _envgen_prompt; end"
        return f"if functions -q fish_prompt; {keep}; {marked}; end"

    def undo_function(self, name: str, body: list[str]) -> str:
        back = "functions -e fish_prompt; functions -c _envgen_prompt fish_prompt; functions -e _envgen_prompt"
        prompt = f"if functions -q _envgen_prompt; {back}; end"
        return "\n  ".join([f"function {name}", *body, prompt, f"functions -e {name}"]) + "\nend"


class PowerShell(Dialect):
    """Each statement is one line of ASCII, so that neither a pipe nor a code page changes it."""

    def _escaped(self, text: str) -> str:
        units = memoryview(re.sub('[`$"]', r"`\g<0>", text).encode("utf-16", "surrogatepass")).cast("H")[1:]
        return "".join(chr(unit) if " " <= chr(unit) <= "~" else f"$([char]{unit})" for unit in units)

    def quote(self, text: str) -> str:
        return self.word(text)

    def word(self, *parts: str) -> str:
        inside = (f"${{env:{part}}}" if isinstance(part, Variable) else self._escaped(part) for part in parts)
        return f'"{"".join(inside)}"'

    def export(self, name: str, *parts: str) -> str:
        return f"$env:{name} = {self.word(*parts)}"

    def unset(self, name: str) -> str:
        return f"Remove-Item env:{name} -ErrorAction Ignore"

    def if_set(self, name: str, then: str, otherwise: str) -> str:
        return f"if (Test-Path env:{name}) {{ {then} }} else {{ {otherwise} }}"

    def if_filled(self, name: str, then: str, otherwise: str) -> str:
        return f"if ($env:{name}) {{ {then} }} else {{ {otherwise} }}"

    def attempt(self, words: Sequence[str]) -> str:
        return f"& {' '.join(map(self.quote, words))}"

    def mark_prompt(self, label: str) -> str:
        keep = "if (-not (Test-Path function:_envgen_prompt)) { $function:global:_envgen_prompt = $function:prompt }"
        return f"{keep}; function global:prompt {{ {self.quote(f'({label}) ')} + (_envgen_prompt) }}"

    def undo_function(self, name: str, body: list[str]) -> str:
        prompt = "$function:global:prompt = $function:_envgen_prompt"
        statements = [*body, prompt, f"Remove-Item function:_envgen_prompt, function:{name}"]
        return f"function global:{name} {{ {'; '.join(statements)} }}"


class Cmd(Dialect):
    """A batch file. To cmd, an empty variable is one that is not set."""

    _LONGEST_LINE = 8191
    _CHCP = '"%SystemRoot%\\System32\\chcp.com"'
    # cmd has no functions, so a restore puts this on PATH as a file.
    UNDO_SCRIPT = """\
@echo off
rem Written by envgen.
for %%n in (%_ENVGEN_CHANGED%) do call :put_back %%n
set "_ENVGEN_CHANGED="
goto :eof
:put_back
set "%1="
if defined _ENVGEN_OLD_%1 call set "%1=%%_ENVGEN_OLD_%1%%"
set "_ENVGEN_OLD_%1="
""".replace("\n", "\r\n")

    def can_write(self, name: str, value: str) -> bool:
        return not re.search("[\r\n\x1a]", value) and len(name + self.quote(value)) + len("set =") < self._LONGEST_LINE

    def can_copy(self, value: str) -> bool:
        """A quote in a variable's value ends the quotes around its `%NAME%`."""
        return not re.search("[\r\n]", value) and not re.search(r"[\^&|<>]", "".join(value.split('"')[1::2]))

    def warning(self, text: str) -> str:
        return f"echo warning: {self.quote(text)} 1>&2"

    def quote(self, text: str) -> str:
        return re.sub(r'[\^&|<>()"]', r"^\g<0>", text).replace("%", "%%")

    def export(self, name: str, *parts: str) -> str:
        """Takes no `Variable`."""
        return f"set {name}={self.quote(''.join(parts))}"

    def unset(self, name: str) -> str:
        return f'set "{name}="'

    def save(self, name: str, into: str) -> str:
        return f'set "{into}=%{name}%"'

    def put_back(self, name: str, saved: str) -> str:
        return f"{self.save(saved, name)}\r\n{self.unset(saved)}"

    def script(self, lines: Sequence[str]) -> str:
        """cmd decodes each line by the code page that the console has at that moment."""
        lines = [line for line in lines if line]
        if not "".join(lines).isascii():
            note = f'for /f "tokens=2 delims=:." %%c in (\'{self._CHCP}\') do set "_ENVGEN_CODE_PAGE=%%c"'
            back = [f"{self._CHCP} %_ENVGEN_CODE_PAGE% >nul", self.unset("_ENVGEN_CODE_PAGE")]
            lines = [note, f"{self._CHCP} 65001 >nul", *lines, *back]
        return "".join(f"{line}\r\n" for line in ("@echo off", *lines))

    def mark_prompt(self, label: str) -> str:
        """Its prompt is a variable like the others."""
        return ""

    def undo_function(self, name: str, body: list[str]) -> str:
        return ""


CMD = Cmd()
DIALECTS = {"bash": Dialect(), "zsh": Dialect(), "fish": Fish(), "powershell": PowerShell(), "cmd": CMD}
