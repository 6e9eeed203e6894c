#!/usr/bin/env python3
"""Record what MARS, SPIM and mipsy accept: `record.py MIPSC`, with $MARS, $SPIM and $MIPSY as their commands.

This rewrites the table of operands that the assembler carries, and the verdicts in spellings.txt. Only what mipsc
assembles is tried. Each form is tried with plain operands first, and then with each operand varied in turn.
"""

import itertools
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
VALUES = {"z": "0", "a": "2", "b": "9", "h": "100", "u": "40000", "m": "-4", "w": "100000"}
VALUES |= {"n": "0xfffffffc", "l": "d", "x": "d+4"}
OPERANDS = VALUES | {kind.upper(): f"{value}($t1)" for kind, value in VALUES.items()}
OPERANDS |= {"r": "$10", "f": "$f2", "o": "$f3", "c": "$fcc1", "d": "1.5", "E": "($t1)", "R": "$t0($t1)"}
# Each plain kind of operand, with the kinds that it stands for.
FAMILIES = {"r": "r", "f": "fo", "a": "zabhumnw", "l": "lx", "H": "EZABHUMNWLX", "R": "R", "c": "c", "d": "d"}
HEAD = ".data\nd: .word 1\ne: .word 2\n"
FIRST_LINE = 6
BATCH = 90

Form = tuple[str, str]
Judge = Callable[[list[Form]], list[Form]]


def run(command: list[str], source: str, script: str = "") -> tuple[int, str]:
    """Runs a command on a program. The file's name goes into the script if there is one, and otherwise last."""
    with tempfile.NamedTemporaryFile("w", suffix=".s") as file:
        file.write(source)
        file.flush()
        words = command if script else [*command, file.name]
        done = subprocess.run(words, input=script.format(file.name), capture_output=True, text=True, errors="replace")
    return done.returncode, done.stdout + done.stderr


def program(text: str, data: str = "") -> str:
    return f"{HEAD}{data}.text\nmain:\n{text}\nli $v0, 10\nsyscall\n"


def line(form: Form) -> str:
    name, kinds = form
    operands = ", ".join(OPERANDS[kind] for kind in kinds)
    if name[0] in "bj":
        operands = re.sub(r"\bd(?=(\+4)?$)", "main", operands)
    return f"{name} {operands}"


def by_line(command: list[str], error: str) -> Judge:
    """A judge that names the lines that it refuses. One error may hide another, so it is asked until none is left."""

    def judge(forms: list[Form]) -> list[Form]:
        said = run(command, program("\n".join(map(line, forms))))[1]
        refused = {int(number) - FIRST_LINE for number in re.findall(error, said)}
        kept = [form for position, form in enumerate(forms) if position not in refused]
        if len(kept) < len(forms):
            return kept and judge(kept)
        if "Exception" not in said:
            return kept
        return [] if len(forms) == 1 else judge(forms[: len(forms) // 2]) + judge(forms[len(forms) // 2 :])

    return judge


def mars_takes(source: str) -> bool:
    return not re.search("Error|Exception", run([*shlex.split(os.environ["MARS"]), "a", "nc"], source)[1])


def spim_takes(source: str) -> bool:
    status, said = run(shlex.split(os.environ["SPIM"]), source, 'load "{}"\n')
    return status == 0 and not re.search("spim: |Unknown char|out of range", said)


def mipsy_takes(source: str) -> bool:
    return run([*shlex.split(os.environ["MIPSY"]), "--check"], source)[0] == 0


def one_by_one(takes: Callable[[str], bool]) -> Judge:
    return lambda forms: [form for form in forms if takes(program(line(form)))]


def accepted(judge: Judge, forms: Iterable[Form]) -> list[Form]:
    forms = list(forms)
    batches = [forms[start : start + BATCH] for start in range(0, len(forms), BATCH)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return [form for batch in pool.map(judge, batches) for form in batch]


def mnemonics() -> list[str]:
    cells = re.findall(r"^\| `([^`]*)`", (ROOT / "docs/instructions.md").read_text(), re.MULTILINE)
    words = {word for cell in cells for word in cell.split() if re.fullmatch(r"[a-z][\w.]*", word)}
    return sorted(words - {"label"})


def varied(form: Form) -> list[list[Form]]:
    name, kinds = form
    return [[(name, kinds[:at] + other + kinds[at + 1 :]) for other in FAMILIES[kind]] for at, kind in enumerate(kinds)]


def rows(simulator: str, judge: Judge, candidates: list[Form]) -> list[str]:
    plain = accepted(judge, candidates)
    others = {other for form in plain for group in varied(form) for other in group} - {*plain}
    taken = {*plain, *accepted(judge, sorted(others))}
    forms_of: dict[str, list[str]] = defaultdict(list)
    for form in plain:
        choices = ["".join(other[1][at] for other in group if other in taken) for at, group in enumerate(varied(form))]
        forms_of[form[0]].append(",".join(choices) or "-")
    names_of: dict[str, list[str]] = defaultdict(list)
    for name, forms in forms_of.items():
        names_of[" ".join(forms)].append(name)
    return [f"{simulator} {' '.join(names)}: {forms}\n" for forms, names in names_of.items()]


def record_forms(mipsc: str) -> None:
    shapes = ["".join(kinds) for count in range(4) for kinds in itertools.product(FAMILIES, repeat=count)]
    everything = list(itertools.product(mnemonics(), [*shapes, "rraa", "ffff"]))
    mars = by_line([*shlex.split(os.environ["MARS"]), "a", "nc"], r"Error in \S+ line (\d+)")
    judges = {"mars": mars, "spim": one_by_one(spim_takes), "mipsy": one_by_one(mipsy_takes)}
    table: list[str] = []
    for simulator, judge in judges.items():
        assembles = by_line([mipsc, "check", "--no-warnings", "--dialect", simulator], r"(?m)^error.*\n *--> .*:(\d+):\d+")
        table += rows(simulator, judge, accepted(assembles, everything))
    (ROOT / "src/assemble/strict/forms.txt").write_text("".join(table))


def verdict(row: str) -> str:
    """A row is the simulators' verdicts, a segment, and then source in which `|` ends a line."""
    _, segment, snippet = row.split(" ", 2)
    lines = snippet.replace("|", "\n")
    source = program("", lines + "\n") if segment == "data" else program(lines)
    verdicts = "".join("+" if takes(source) else "-" for takes in (mars_takes, spim_takes, mipsy_takes))
    return f"{verdicts} {segment} {snippet}\n"


def record_spellings() -> None:
    path = HERE / "spellings.txt"
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        path.write_text("".join(pool.map(verdict, path.read_text().splitlines())))


if __name__ == "__main__":
    record_forms(sys.argv[1])
    record_spellings()
