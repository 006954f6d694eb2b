"""Where the program starts. It imports almost nothing, so that Ctrl-C is handled from the first moment."""

import sys


def main() -> None:
    """Load the command line, and run it."""
    try:
        from codegenie.cli.signals import handle_stop_signals

        handle_stop_signals()
        from codegenie.cli.main import main as run_command

        run_command()
    except KeyboardInterrupt:
        sys.exit("Interrupted.")


if __name__ == "__main__":
    main()
