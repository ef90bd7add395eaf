"""Removing secrets takes time in proportion to the text."""

import resource
import subprocess
import sys

SCRIPT = """
from envgen.redaction import Secrets
for unit in ("a", "a:", "a://", "://a", "?a", "key", "/t/", "a@", "${a", " "):
    for start in ("", "ssh://", "https://example.org/?"):
        line = start + unit * (500_000 // len(unit))
        secrets = Secrets()
        secrets.add_proxy(line)
        assert secrets.redact(line + " https://me:hunter2@example.org/t/token").endswith("//***@example.org/t/***")
"""


def test_very_long_lines():
    """The limit only ends a run that is quadratic, which would take hours. A linear one takes about a second."""

    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    subprocess.run([sys.executable, "-c", SCRIPT], preexec_fn=limit, check=True)
