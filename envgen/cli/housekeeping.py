"""`cache` and `completion`."""

from __future__ import annotations

import click
from click.shell_completion import get_completion_class

from envgen.cli.common import command, examples, open_workspace
from envgen.cli.display import echo


@command("dir", epilog=examples('du -sh "$(envgen cache dir)"'))
def show_dir() -> None:
    """Print the cache's folder."""
    echo(str(open_workspace().cache_dir()))


@command(epilog=examples("envgen cache clean"))
def clean() -> None:
    """Empty the cache. Environments keep working."""
    workspace = open_workspace()
    workspace.clean_cache()
    echo(f"Emptied {workspace.cache_dir()}")


@command(cls=click.Group, commands=[show_dir, clean], epilog=examples("envgen cache dir", "envgen cache clean"))
def cache() -> None:
    """Show or empty the cache. ENVGEN_CACHE_DIR moves it."""


@command(epilog=examples('eval "$(envgen completion bash)"', "envgen completion fish | source"))
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print code that sets up tab completion."""

    completer = get_completion_class(shell)
    assert completer
    echo(completer(ctx.find_root().command, {}, "envgen", "_ENVGEN_COMPLETE").source())
