"""What scikit-learn and XGBoost give for stdlib/exact.dml and stdlib/random.dml."""

import numpy as np
import xgboost
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

TREE = {"max_depth": 3, "min_samples_leaf": 20, "min_samples_split": 50, "random_state": 0}


def boosted(X, y, objective, start):
    params = {"objective": objective, "base_score": start, "tree_method": "exact", "max_depth": 2}
    model = xgboost.train(params | {"min_child_weight": 0, "nthread": 1}, xgboost.DMatrix(X, y), 3)
    return model.predict(xgboost.DMatrix(X[:40]))


def exact(X, y, standard):
    good = y >= 6
    grade = 1 + good + (y >= 7)
    grid = {"alpha": 10.0 ** np.arange(-1, 4)}
    search = GridSearchCV(Ridge(), grid, cv=5, scoring="neg_mean_squared_error")
    ridge = search.fit(standard[:200], y[:200]).best_estimator_
    return {
        "gridSearch": [*ridge.coef_, ridge.intercept_, ridge.alpha],
        "auc": roc_auc_score(good, np.floor(X[:, 10] + 0.5)),
        "pca": np.abs(np.linalg.svd(standard + 1, full_matrices=False)[2][:2].T),
        "rss": DecisionTreeRegressor(**TREE).fit(X, y).predict(X[:40]),
        "entropy": DecisionTreeClassifier(criterion="entropy", **TREE)
        .fit(X, grade)
        .predict(X[:40]),
        "xgboost": boosted(X, y, "reg:squarederror", np.median(y)),
        "xgboost_classes": boosted(X, good, "binary:logistic", good.mean()),
    }


def random(X, y, standard):
    good = y >= 6
    clusters = KMeans(3, n_init=4, random_state=0).fit(standard)
    forest = RandomForestClassifier(8, max_features=0.5, max_samples=0.5, **TREE)
    return {
        "kmeans": clusters.inertia_ / standard.size,
        "kmeans_alcohol": np.sort(clusters.cluster_centers_[:, 10]),
        "kmeansPredict": np.mean(clusters.predict(standard) == clusters.labels_),
        "randomForest": forest.fit(X[:3000], good[:3000]).score(X[3000:], good[3000:]),
    }


def answers(name, wine):
    table = np.loadtxt(wine, delimiter=",", skiprows=1)[:4000]
    X, y = table[:, :11], table[:, 11]
    standard = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    found = {"exact": exact, "random": random}[name](X, y, standard)
    return {label: np.ravel(value).astype(float).tolist() for label, value in found.items()}
