"""The `codegenie` program: gathers the commands, and turns errors into messages and exit codes."""

import errno
import gc
import pkgutil
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, NoReturn

import typer
from typer.core import TyperGroup

from codegenie import __version__
from codegenie.cli import commands
from codegenie.cli.exits import Code, Exit, code_for
from codegenie.cli.output import configure_logging, tell
from codegenie.core.errors import CodegenieError

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# As a newcomer needs them: run, read the result, judge it, write a bench, look after the engine.
_HELP_ORDER = (
    *("run", "show", "runs", "compare", "report"),
    *("promote-verdict", "verify", "regrade"),
    *("init", "case", "sign", "lint", "audit", "pairs"),
    *("doctor", "selftest", "images", "prune"),
)


class _InHelpOrder(TyperGroup):
    def list_commands(self, ctx: object) -> list[str]:
        return [name for name in dict.fromkeys([*_HELP_ORDER, *self.commands]) if name in self.commands]


def build_app() -> typer.Typer:
    """The application, with every command."""
    app = typer.Typer(
        cls=_InHelpOrder,
        help="Grade a code-changing system where it cannot cheat, and keep tamper-evident evidence.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_global_options)
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(import_module(f"{commands.__name__}.{module.name}").app)
    return app


def invoke(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit code. Every command also answers under `eval`."""
    try:
        build_app()(arguments[1:] if arguments[:1] == ["eval"] else arguments, prog_name="codegenie")
    except SystemExit as ended:  # typer's 2 for a usage error would mean the cost cap here
        if ended.code == 130:
            tell("Interrupted.")
        return Code.ERROR if ended.code else Code.DONE
    except Exit as ended:
        if ended.message:
            tell(ended.message)
        return ended.code
    except CodegenieError as error:
        kind = "" if type(error) is CodegenieError else f" ({type(error).__name__})"
        tell(f"Error{kind}: {error}")
        return code_for(error)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        remedy = "Free some space, and run again." if full else "Check that path and its permissions."
        tell(f"Error: {error.filename or 'a file'}: {error.strerror or error}.\n{remedy}")
        return Code.ERROR
    return Code.DONE


def main() -> NoReturn:
    """The entry point."""
    for number in _STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # respect nohup
            signal.signal(number, _interrupt)
    code = invoke(sys.argv[1:])
    gc.freeze()  # nothing is gained by collecting on the way out
    sys.exit(code)


def _interrupt(*_: object) -> None:
    for number in _STOP_SIGNALS:  # a second signal must not cut short the removal of containers
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _print_version(asked: bool) -> None:
    if asked:
        print(f"codegenie {__version__}")
        raise typer.Exit


def _global_options(
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Log events on stderr.")] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    configure_logging(verbose=verbose)
