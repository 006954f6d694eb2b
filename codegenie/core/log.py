"""Structured events. The library only emits them; the command line decides how they look."""

import logging

logger = logging.getLogger("codegenie")
logger.addHandler(logging.NullHandler())


def event(name: str, **fields: object) -> None:
    """Record something that happened, for `-v`."""
    logger.info(name, extra={"fields": fields})


def warn(name: str, message: str, **fields: object) -> None:
    """Record something that the user should read even without `-v`."""
    logger.warning(name, extra={"fields": {"message": message, **fields}})
