"""scikit-learn's base classes where it is installed, and plain ones elsewhere."""

from typing import TYPE_CHECKING, Any

__all__ = [
    "BaseEstimator",
    "ClassifierMixin",
    "DataConversionWarning",
    "NotFittedError",
    "RegressorMixin",
]


class BaseEstimator:
    if TYPE_CHECKING:

        def __sklearn_tags__(self) -> Any: ...


class ClassifierMixin:
    pass


class RegressorMixin:
    pass


class DataConversionWarning(UserWarning):
    pass


class NotFittedError(ValueError, AttributeError):
    pass


if not TYPE_CHECKING:
    try:
        from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
        from sklearn.exceptions import DataConversionWarning, NotFittedError
    except ImportError:
        pass
