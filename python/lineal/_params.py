"""Parameters, from Python's values to the text that the C library takes."""

from collections.abc import Iterable, Mapping
from ctypes import c_char_p
from functools import lru_cache
from itertools import chain
from numbers import Real
from typing import Any

from lineal._library import Text, decode, function

Params = Mapping[str, Any] | Iterable[tuple[str, Any]]

_parameter_name = function("lin_parameter_name", c_char_p, Text)

# The names of those that Python itself acts on. The library knows the rest.
ROUNDS = (
    *("n_estimators", "num_boost_round", "num_round", "num_rounds", "nrounds"),
    *("num_iterations", "num_iteration", "num_trees"),
)
PATIENCE = ("early_stopping_rounds", "early_stopping_round", "early_stopping")
LEARNING_RATE = ("learning_rate", "eta", "shrinkage_rate")
OBJECTIVE = ("objective", "objective_type", "application")
_OPTIONS = {
    "device": ("device", "device_type"),
    "n_jobs": ("n_jobs", "nthread", "num_threads", "threads"),
    "verbosity": ("verbosity",),
}


def as_dict(params: Params | None) -> dict[str, Any]:
    """In a list of pairs, each eval_metric adds to those before it. None is the default."""
    merged: dict[str, Any] = {}
    for key, value in params.items() if isinstance(params, Mapping) else params or ():
        if key == "eval_metric" and key in merged:
            merged[key] = [*as_list(merged[key]), *as_list(value)]
        elif value is not None:
            merged[key] = value
    _check_aliases(merged)
    return merged


@lru_cache(256)
def main_name(key: str) -> str:
    """Such as "learning_rate" for "eta". A key that the library does not know stands for itself."""
    return decode(_parameter_name(str(key))) or key


def other_names(known: Iterable[str], keys: Iterable[str]) -> list[str]:
    """Those of `known` that are not among `keys`, but mean the same as one of them."""
    given = set(keys)
    meant = set(map(main_name, given))
    return [key for key in known if key not in given and main_name(key) in meant]


def replace(params: dict[str, Any], changes: Mapping[str, Any]) -> None:
    """Sets parameters, whatever names they had before."""
    for key in [*other_names(params, changes), *changes]:
        params.pop(key, None)
    params.update(changes)


def _check_aliases(params: Mapping[str, Any]) -> None:
    first_names: dict[str, str] = {}
    for key, value in params.items():
        first = first_names.setdefault(main_name(key), key)
        both_numbers = isinstance(value, Real) and isinstance(params[first], Real)
        if first != key and (
            value != params[first] if both_numbers else as_text(value) != as_text(params[first])
        ):
            raise ValueError(
                f"{first}={params[first]} and {key}={value} are the same parameter; give only one"
            )


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def take(params: dict[str, Any], names: tuple[str, ...]) -> Any:
    """Removes a parameter under all its names, and returns the last value given, or None."""
    values = [params.pop(key) for key in list(params) if key in names]
    return values[-1] if values else None


def take_options(params: dict[str, Any], default_jobs: int | None = None) -> dict[str, Any]:
    """Removes those that change no model, and returns them as the arguments of a Call."""
    options = {option: take(params, names) for option, names in _OPTIONS.items()}
    if options["verbosity"] == -1:  # LightGBM's way to ask for silence
        options["verbosity"] = 0
    return options | {"n_jobs": default_jobs} if options["n_jobs"] is None else options


def is_known(key: str) -> bool:
    """Whether the library or Python acts on it."""
    own = chain(ROUNDS, PATIENCE, *_OPTIONS.values(), ["disable_default_eval_metric"])
    return key in own or bool(_parameter_name(str(key)))


def hides_default_metric(params: dict[str, Any]) -> bool:
    """Removes disable_default_eval_metric, and says whether it leaves the library no metric."""
    flag = str(params.pop("disable_default_eval_metric", False))
    if flag.lower() not in ("true", "false", "1", "0"):
        raise ValueError(f"disable_default_eval_metric must be true or false, not '{flag}'")
    return flag.lower() in ("true", "1") and params.keys().isdisjoint(("eval_metric", "metric"))


def take_count(params: dict[str, Any], names: tuple[str, ...], argument: Any = None) -> int | None:
    """A count that may be among the parameters, or be an argument, or both if they agree."""
    count = take(params, names)
    if count is not None and argument is not None and str(count) != str(argument):
        raise ValueError(f"{names[0]} is {count} in the parameters, but {argument} is asked for")
    count = argument if count is None else count
    if count is None:
        return None
    try:
        if float(count) == int(count) >= 0:
            return int(count)
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f"{names[0]} must be a whole number from 0, not '{count}'")


def as_text(value: Any) -> str:
    if isinstance(value, Mapping):
        return "[" + ",".join(f"{_as_item(key)}:{item}" for key, item in value.items()) + "]"
    is_scalar = isinstance(value, str) or getattr(value, "ndim", None) == 0
    if isinstance(value, Iterable) and not is_scalar:
        return "[" + ",".join(map(_as_item, value)) + "]"
    return str(value)


def _as_item(value: Any) -> str:
    if isinstance(value, str):
        return f'"{value}"' if "'" in value else f"'{value}'"
    return as_text(value)
