"""The errors that codegenie raises on purpose. Each has a `problem` and a `remedy`."""

from codegenie.core.errors import (
    BenchCaseDigestMismatch,
    BenchCaseIDCollision,
    BenchCaseLoadError,
    BenchInvalid,
    BenchNotFound,
    ChainTamperDetected,
    CodegenieError,
    EngineError,
    FailureModeTaxonomyInvalid,
    IncompleteReportForPromotion,
    PromotionMustBeHumanAuthorized,
    SutNotFound,
    TaskClassAlreadyRegistered,
    TaskClassNotFound,
    TierConfigInvalid,
)

__all__ = [
    "BenchCaseDigestMismatch",
    "BenchCaseIDCollision",
    "BenchCaseLoadError",
    "BenchInvalid",
    "BenchNotFound",
    "ChainTamperDetected",
    "CodegenieError",
    "EngineError",
    "FailureModeTaxonomyInvalid",
    "IncompleteReportForPromotion",
    "PromotionMustBeHumanAuthorized",
    "SutNotFound",
    "TaskClassAlreadyRegistered",
    "TaskClassNotFound",
    "TierConfigInvalid",
]
