"""Small models in the peers' formats, for tests to damage or to enlarge."""

import json


def chain(depth, features=1, leaf=1.0):
    """An XGBoost tree in which split k sends x < k to a leaf of k * `leaf`, and the rest on."""
    nodes = range(2 * depth + 1)
    splits = [node % 2 == 0 and node < 2 * depth for node in nodes]
    return {
        "left_children": [node + 1 if splits[node] else -1 for node in nodes],
        "right_children": [node + 2 if splits[node] else -1 for node in nodes],
        "split_indices": [node // 2 % features if splits[node] else 0 for node in nodes],
        "split_conditions": [node // 2 * (1.0 if splits[node] else leaf) for node in nodes],
        "default_left": [1] * len(nodes),
        "sum_hessian": [1.0 if node % 2 else depth + 1.0 - node // 2 for node in nodes],
    }


def with_sets(tree, sets):
    """Makes splits categorical, from a mapping of their nodes to their codes."""
    sizes = [len(codes) for codes in sets.values()]
    return tree | {
        "split_type": [int(node in sets) for node in range(len(tree["left_children"]))],
        "categories": [code for codes in sets.values() for code in codes],
        "categories_nodes": list(sets),
        "categories_segments": [sum(sizes[:place]) for place in range(len(sizes))],
        "categories_sizes": sizes,
    }


def encoding(names):
    """XGBoost's form of a column's categories."""
    texts = [name.encode() for name in names]
    offsets = [0]
    for text in texts:
        offsets.append(offsets[-1] + len(text))
    return {"offsets": offsets, "values": [(byte ^ 128) - 128 for byte in b"".join(texts)]}


def xgboost_document(trees, features=1, outputs=1, objective="reg:squarederror", **forest):
    outputs_key = "num_class" if objective.startswith("multi") else "num_target"
    forest = {"trees": trees, "tree_info": [i % outputs for i in range(len(trees))], **forest}
    params = {"base_score": "0", "num_feature": str(features), outputs_key: str(outputs)}
    return {
        "learner": {
            "attributes": {},
            "gradient_booster": {"name": "gbtree", "model": forest},
            "learner_model_param": params,
            "objective": {"name": objective},
        }
    }


def as_json(document):
    return json.dumps(document, separators=(",", ":"))


# size <= 2.5 gives 1; otherwise, ash and oak give 2, and all else 3. The second tree adds 0.5.
LIGHTGBM = """\
tree
version=v4
num_class=1
num_tree_per_iteration=1
max_feature_idx=1
objective=regression
feature_names=size wood
feature_infos=[0:9] -1:0:1:2
tree_sizes=240 40

Tree=0
num_leaves=3
num_cat=1
split_feature=0 1
threshold=2.5 0
decision_type=10 1
left_child=-1 -2
right_child=1 -3
leaf_value=1 2 3
leaf_count=4 3 2
internal_count=9 5
cat_boundaries=0 1
cat_threshold=5
is_linear=0

Tree=1
num_leaves=1
leaf_value=0.5

end of trees

pandas_categorical:[["ash", "elm", "oak"]]
"""
