"""Every error that codegenie raises on purpose. Each says what is wrong and what to do about it."""


class CodegenieError(Exception):
    """The base error: `problem` names the file and the cause, `remedy` the way out."""

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(problem, remedy)
        self.problem = problem
        self.remedy = remedy

    def __str__(self) -> str:
        if not self.remedy:
            return self.problem
        return f"{self.problem}\n{self.remedy}"


class TaskClassNotFound(CodegenieError):
    """No task class has that name."""


class TaskClassAlreadyRegistered(CodegenieError):
    """Two registrations claim one name."""


class SutNotFound(CodegenieError):
    """No SUT has that name or folder."""


class BenchNotFound(CodegenieError):
    """The folder that should hold benches, or a bench's cases, is missing."""


class BenchInvalid(CodegenieError):
    """A file of a bench or of a SUT is missing or malformed."""


class BenchCaseLoadError(BenchInvalid):
    """A case's folder or its case.toml is malformed."""


class BenchCaseIDCollision(BenchInvalid):
    """Two cases share an id."""


class FailureModeTaxonomyInvalid(BenchInvalid):
    """A bench's failure_modes.yaml is malformed."""


class BenchCaseDigestMismatch(CodegenieError):
    """A case's files are not the ones that were signed."""


class ChainTamperDetected(CodegenieError):
    """The records or their artifacts are not the ones that were chained."""


class EngineError(CodegenieError):
    """The container engine is absent, or failed. That is never the fault of a SUT."""


class IncompleteReportForPromotion(CodegenieError):
    """A run that did not finish was offered as evidence."""


class PromotionMustBeHumanAuthorized(CodegenieError):
    """Something tried to apply a verdict, which is only ever advice."""


class TierConfigInvalid(CodegenieError):
    """The trust tiers file is malformed."""
