"""`cache` and `completion`."""

from __future__ import annotations

import click

from envgen.cli.common import examples
from envgen.cli.display import say
from envgen.settings import Settings


@click.group(epilog=examples("envgen cache dir", "envgen cache clean"))
def cache() -> None:
    """Show or empty the cache. ENVGEN_CACHE_DIR moves it."""


@cache.command("dir", epilog=examples('du -sh "$(envgen cache dir)"'))
def show_dir() -> None:
    """Print the cache's folder."""
    say(str(Settings.read().cache_dir))


@cache.command(epilog=examples("envgen cache clean"))
def clean() -> None:
    """Empty the cache. Environments keep working."""
    from envgen.cache import Cache

    Cache(Settings.read().cache_dir).clean()
    say(f"Emptied {Settings.read().cache_dir}")


@click.command(epilog=examples('eval "$(envgen completion bash)"', "envgen completion fish | source"))
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print code that sets up tab completion."""
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer
    say(completer(ctx.find_root().command, {}, "envgen", "_ENVGEN_COMPLETE").source())


COMMANDS = (cache, completion)
