"""The `keenmeans` command: arguments in, files and messages out."""

import io
import shlex
import sys
from collections.abc import Sequence

# Lazy, so that `main` can report a missing library in one line.
lazy import typer

from keenmeans._cli.terminal import printable
lazy from keenmeans._cli.commands import app
lazy from keenmeans._tables.messages import Refusal, Setting

_APP_MODULES = {
    *("typer", "rich", "pandas", "jinja2", "PIL"),
    *("pyarrow", "chardet", "xlrd", "python_calamine", "xlsxwriter"),
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status. A user's error is one line, never a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a console may lack a header's characters
    try:
        return _run(arguments)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in _APP_MODULES:
            raise
        return _fail(f"the command needs {error.name}: pip install 'keenmeans[app]'")
    except Refusal as refusal:
        return _fail(refusal.render(_as_flag))
    except ValueError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        return _fail("there is not enough memory for this file")
    except KeyboardInterrupt:
        return 130


def _run(arguments: Sequence[str] | None) -> int:
    """Given None, Typer reads the command line, and expands wildcards as Windows' shells do not."""
    if not (sys.argv[1:] if arguments is None else arguments):
        arguments = ["--help"]
    try:
        return app(arguments, prog_name="keenmeans", standalone_mode=False) or 0
    except typer.TyperException as error:
        return _fail(f"{error.format_message()} (see --help)", error.exit_code)


def _as_flag(setting: Setting) -> str:
    flag = f"--{setting.option.replace('_', '-')}"
    return flag if setting.value is None else f"{flag} {_quoted(setting.value)}"


def _quoted(value: str) -> str:
    quoted = shlex.quote(value)
    if sys.platform == "win32" and quoted != value:  # cmd.exe knows only double quotes
        return '"' + value.replace('"', '""') + '"'
    return quoted


def _fail(message: str, status: int = 1) -> int:
    print(f"keenmeans: error: {printable(message)}", file=sys.stderr)
    return status
