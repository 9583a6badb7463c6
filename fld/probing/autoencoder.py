"""A detector that sees only live images: what it cannot reconstruct is a spoof."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor


@dataclass
class LiveAutoencoder(BaseEstimator):
    bottleneck: int
    live_quantile: float
    random_state: int

    def fit(self, features: np.ndarray, is_spoof: np.ndarray) -> "LiveAutoencoder":
        live = features[~is_spoof]
        # Rows come in file order, so the last fifth is mostly other fingers. Its errors set the scale.
        fitted, held_out = np.split(live, [len(live) - max(1, len(live) // 5)])
        self.network_ = MLPRegressor(hidden_layer_sizes=[self.bottleneck], max_iter=200, random_state=self.random_state)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.network_.fit(fitted, fitted)
        self.boundary_ = np.quantile(self._log_error(held_out), self.live_quantile)
        return self

    def decision_function(self, features: np.ndarray) -> np.ndarray:
        return self._log_error(features) - self.boundary_

    def _log_error(self, features: np.ndarray) -> np.ndarray:
        return np.log(np.mean((self.network_.predict(features) - features) ** 2, axis=1) + 1e-12)
