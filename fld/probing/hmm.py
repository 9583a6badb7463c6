"""One Gaussian HMM per class over a feature map's positions, in reading order."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from hmmlearn.hmm import GaussianHMM
from sklearn.decomposition import PCA

Maps = Sequence[np.ndarray]  # each (positions, channels)
_MAPS_FOR_PCA = 200


@dataclass
class HiddenMarkovClassifier:
    states: int
    components: int
    random_state: int
    reads_maps = True

    def fit(self, maps: Maps, is_spoof: np.ndarray) -> None:
        logging.getLogger("hmmlearn").setLevel(logging.ERROR)
        some = np.random.default_rng(self.random_state).permutation(len(maps))[:_MAPS_FOR_PCA]
        self.pca = PCA(self.components, whiten=True, random_state=self.random_state)
        self.pca.fit(np.concatenate([maps[index] for index in some]))
        sequences = np.stack([self.pca.transform(each) for each in maps])
        self.live, self.spoof = self._fitted(sequences[~is_spoof]), self._fitted(sequences[is_spoof])

    def decision_function(self, maps: Maps) -> np.ndarray:
        """The log-likelihood ratio of spoof to live, per position."""
        sequences = (self.pca.transform(each) for each in maps)
        return np.array([(self.spoof.score(each) - self.live.score(each)) / len(each) for each in sequences])

    def _fitted(self, sequences: np.ndarray) -> GaussianHMM:
        # The prior keeps a state that is never left from having no transitions at all.
        model = GaussianHMM(self.states, n_iter=20, transmat_prior=1.01, random_state=self.random_state)
        return model.fit(np.concatenate(sequences), [len(sequence) for sequence in sequences])
