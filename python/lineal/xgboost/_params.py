"""XGBoost's parameters that the library has no key for: each is met, or it is an error."""

from typing import Any

import numpy as np

from lineal import _params
from lineal._call import Call
from lineal._fit import new_trainer

# Choices that Lineal does not have, and the values that describe what it does.
_FIXED = {
    "booster": ("gbtree",),
    "tree_method": ("hist", "auto", "gpu_hist", "approx"),
    "process_type": ("default",),
    "sampling_method": ("uniform",),
    "multi_strategy": ("one_output_per_tree",),
    "num_parallel_tree": ("1",),
    "predictor": ("auto",),
    "lambdarank_pair_method": ("topk",),
    "lambdarank_unbiased": ("false", "0"),
    "lambdarank_normalization": ("true", "1"),
    "lambdarank_score_normalization": ("true", "1"),
    "ndcg_exp_gain": ("true", "1"),
    "use_label_encoder": ("false", "0"),
    "validate_parameters": ("true", "1"),
}
_LACKING = (
    *("updater", "refresh_leaf", "feature_weights", "max_cached_hist_node", "seed_per_iteration"),
    *("rate_drop", "skip_drop", "one_drop", "sample_type", "normalize_type"),
    *("feature_selector", "top_k", "lambdarank_bias_norm", "expectile_alpha"),
    *("aft_loss_distribution", "aft_loss_distribution_scale"),
)


def refuse(**arguments: Any) -> None:
    """For arguments that are accepted only while they ask for nothing."""
    for name, value in arguments.items():
        if value is not None and value is not False:
            raise ValueError(f"lineal.xgboost does not support {name}")


def translate(given: _params.Params | None, other_objective: bool = False) -> dict[str, Any]:
    """With `other_objective`, a function or an estimator will choose the objective."""
    params = _params.as_dict(given)
    refuse(**{key: True for key in _LACKING if key in params})
    method = params.get("tree_method")
    for key in (key for key in _FIXED if key in params):
        if str(value := params.pop(key)).lower() not in _FIXED[key]:
            raise ValueError(
                f"lineal.xgboost does not support {key}={value}, only {key}={_FIXED[key][0]}"
            )
    if method == "approx" and (other_objective or not _has_constant_hessian(params)):
        raise ValueError(
            "lineal.xgboost supports tree_method=approx only for reg:squarederror, whose cuts are "
            "the same in every round. Use tree_method=hist."
        )
    if method == "gpu_hist":
        params.setdefault("device", "cuda")
    if "device" in params:
        params["device"] = _falling_back(str(params["device"]))
    if "base_score" in params:
        params["base_score"] = _one_score(params["base_score"])
    if isinstance(params.get("eval_metric"), set):
        params["eval_metric"] = sorted(params["eval_metric"])
    _refuse_unknown(params)
    return params


def _refuse_unknown(params: dict[str, Any]) -> None:
    """At once, since a booster may never train. The library's error suggests the nearest name."""
    unknown = [key for key in params if key != "num_target" and not _params.is_known(key)]
    if unknown:
        with Call("cpu") as call:
            new_trainer(call, {key: params[key] for key in unknown})


def _has_constant_hessian(params: dict[str, Any]) -> bool:
    objective = _params.take(dict(params), _params.OBJECTIVE)
    return objective in (None, "reg:squarederror") and not params.get("num_class")


def _falling_back(device: str) -> str:
    """Without the GPU that it names, XGBoost warns and uses the CPU."""
    kind, colon, number = device.partition(":")
    return f"prefer-cuda{colon}{number}" if kind in ("cuda", "gpu") else device


def _one_score(given: Any) -> Any:
    scores = np.unique(given) if np.ndim(given) else [given]
    if len(scores) != 1:
        raise ValueError(
            "lineal.xgboost takes one base_score for all outputs. Give the data a base_margin."
        )
    return scores[0]
