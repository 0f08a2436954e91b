"""Those of `lineal.callback`, which have XGBoost's names already."""

from lineal.callback import EarlyStopping as EarlyStopping
from lineal.callback import EvaluationMonitor as EvaluationMonitor
from lineal.callback import LearningRateScheduler as LearningRateScheduler
from lineal.callback import TrainingCallback as TrainingCallback
from lineal.callback import TrainingCheckPoint as TrainingCheckPoint
