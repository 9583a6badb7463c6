"""How far a print lies from the live training prints. It needs no spoof, so it also meets unseen materials."""

import torch
from torch import Tensor, nn

_FOLDS = 5
_LEAST_VARIANCE = 0.003  # of standardised features
_STEEPNESS = 8  # the logit at e times the limit of the squared distance


class LiveDistance(nn.Module):
    """A Mahalanobis distance with `rank` main directions and one variance for all others, as a spoof logit."""

    def __init__(self, size: int, rank: int) -> None:
        super().__init__()
        self.mean = nn.Parameter(torch.zeros(size), requires_grad=False)
        self.scale = nn.Parameter(torch.ones(size), requires_grad=False)
        self.directions = nn.Parameter(torch.zeros(size, min(rank, size - 1)), requires_grad=False)
        self.limit = nn.Parameter(torch.tensor(1e30), requires_grad=False)

    def forward(self, features: Tensor) -> Tensor:
        """Zero at the limit."""
        return _STEEPNESS * (self.squared_distance(features) / self.limit).log()

    def squared_distance(self, features: Tensor) -> Tensor:
        scaled = (features - self.mean) * self.scale
        shrunk = scaled - scaled @ self.directions @ self.directions.T
        return (shrunk * shrunk).mean(1) + 1e-6

    def fit(self, live: Tensor, groups: Tensor, rejected_share: float) -> None:
        """The limit rejects that share of prints whose subjects were left out of the fit."""
        subjects = groups.unique(return_inverse=True)[1]
        if not subjects.any():  # one subject: its images are all that can be left out
            subjects = torch.arange(len(live), device=live.device) * _FOLDS // len(live)
        folds, held_out = subjects % _FOLDS, []
        for fold in folds.unique():
            self._describe(live[folds != fold])
            held_out.append(self.squared_distance(live[folds == fold]))
        self._describe(live)
        self.limit.copy_(torch.cat(held_out).quantile(1 - rejected_share, interpolation="higher"))

    def _describe(self, live: Tensor) -> None:
        covariance = live.T.cov(correction=0).cpu().double()
        spread = covariance.diagonal().sqrt() + 1e-6
        variances, directions = torch.linalg.eigh(covariance / spread.outer(spread))
        variances, rank = variances.clamp(min=0) + _LEAST_VARIANCE, self.directions.shape[1]
        others = variances[:-rank].mean()
        self.mean.copy_(live.mean(0))
        self.scale.copy_(1 / (spread * others.sqrt()))
        self.directions.copy_(directions[:, -rank:] * (1 - (others / variances[-rank:]).clamp(max=1).sqrt()).sqrt())
