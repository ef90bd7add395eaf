"""Interrupts real restores at seeded moments, and checks that each leaves the old environment or the new one.

Usage: python bench/interrupts.py FOLDER [--count N] [--seed N]
"""

import argparse
import collections
import contextlib
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

# Going from one to the other replaces Python, and with it nearly every file of both halves.
RECIPES = {
    "first": 'python: "3.11"\nconda: [numpy=1.26, scipy, h5py]\npip: [pillow==10.*, tqdm]\n',
    "second": 'python: "3.12"\nconda: [numpy=2, pandas]\npip: [pillow==11.*, rich]\n',
}
CHECK = "checks: [\"python -c 'import numpy, PIL.Image'\"]\n"


def command(project, *arguments):
    return [sys.executable, "-m", "envgen", "-C", str(project), *arguments, "--prefix", str(project / "env")]


def verifies(project, name):
    return subprocess.run(command(project, "verify", name), capture_output=True, check=False).returncode == 0


def timed_restore(project, name):
    started = time.monotonic()
    subprocess.run(command(project, "restore", name), check=True, capture_output=True)
    return time.monotonic() - started


def interrupt(project, name, delay, chance):
    """One signal or several, to envgen alone or, as a terminal sends them, to all its processes."""
    number, send = chance.choice([signal.SIGINT, signal.SIGTERM]), chance.choice([os.kill, os.killpg])
    pauses = [delay, *(chance.uniform(0, 0.3) for _ in range(chance.choice([0, 0, 1, 3])))]
    process = subprocess.Popen(
        command(project, "restore", name), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True
    )
    for pause in pauses:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(pause)
            break
        send(process.pid, number)
    return process.wait() != 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder to work in")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    # A background job inherits an ignored SIGINT, and would pass that on.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    project, chance, outcomes = options.folder.resolve(), random.Random(options.seed), collections.Counter()
    (project / "recipes").mkdir(parents=True)
    for name, text in RECIPES.items():
        (project / "recipes" / f"{name}.yml").write_text(text + CHECK)
        subprocess.run(command(project, "create", name), check=True)
    (notes := project / "env/notes.txt").write_text("mine")
    seconds = {name: timed_restore(project, name) for name in RECIPES}
    new, old = RECIPES
    while outcomes["old"] + outcomes["new"] < options.count:
        delay = chance.uniform(0, seconds[new])
        was_interrupted = interrupt(project, new, delay, chance)
        outcome = "old" if verifies(project, old) else "new" if verifies(project, new) else "broken"
        print(f"{delay:5.2f} s into {new}: {outcome if was_interrupted else 'finished first'}", flush=True)
        if outcome == "broken" or not notes.exists():
            sys.exit(f"{project / 'env'} is broken, or has lost a file of the user's")
        outcomes[outcome if was_interrupted else "finished first"] += 1
        if outcome == "new":
            old, new = new, old
    print(dict(outcomes))


if __name__ == "__main__":
    main()
