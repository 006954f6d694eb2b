"""What goes to stderr: messages, warnings, and with `-v` the log."""

import logging
import sys
from contextlib import suppress
from typing import Any

from codegenie.core.log import logger
from codegenie.report.text import visible


def tell(message: str) -> None:
    """Say something to the person, whatever stdout is being used for."""
    with suppress(OSError):  # the terminal may be gone
        print(visible(message), file=sys.stderr, flush=True)


def configure_logging(*, verbose: bool) -> None:
    """Print warnings as sentences. If verbose, print every event instead: as JSON, unless on a terminal."""
    handler = _Stderr()
    if verbose:
        import structlog

        steps: list[Any] = [
            structlog.stdlib.add_log_level,
            structlog.processors.TimeStamper("iso"),
            lambda _logger, _level, line: {**line, **vars(line["_record"]).get("fields", {})},
        ]
        renderer: Any = structlog.processors.JSONRenderer()
        if sys.stderr.isatty():
            renderer = structlog.dev.ConsoleRenderer(colors=False)
        handler.setFormatter(structlog.stdlib.ProcessorFormatter(renderer, foreign_pre_chain=steps))
        logger.setLevel(logging.INFO)
    else:
        logger.setLevel(logging.WARNING)
    logger.handlers = [handler]


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if self.formatter:
            tell(self.format(record))
        else:
            tell(vars(record)["fields"]["message"])
