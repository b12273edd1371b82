"""The two networks. Each is a small U-Net, sized to run in about a millisecond on one core."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...detection.network.inputs import N_CHANNELS, POSER_PIXEL_M, POSER_PX, STRIDE_PX

HEAT_CELLS, CELL_M = POSER_PX // STRIDE_PX, STRIDE_PX * POSER_PIXEL_M
_N_JOINTS, _N_FEATURES = 15, 48


class Layer(nn.Module):
    """Convolution, batch normalisation and ReLU, with a shortcut wherever the shape is kept."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1, size: int = 3) -> None:
        super().__init__()
        self._shape, self._stride = (outputs, size, size, inputs), stride
        self._has_shortcut = inputs == outputs and stride == 1
        # A matrix, since that is what Muon optimises.
        self.weight = nn.Parameter(
            nn.init.kaiming_uniform_(torch.empty(outputs, size * size * inputs), 2)
        )
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        kernel = self.weight.view(self._shape).permute(0, 3, 1, 2)
        y = self.norm(functional.conv2d(x, kernel, None, self._stride, self._shape[1] // 2))
        return functional.relu(x + y if self._has_shortcut else y, inplace=True)


class Rise(nn.Module):
    """Doubles the coarser features' resolution, and joins them with the finer."""

    def __init__(self, coarse: int, fine: int) -> None:
        super().__init__()
        self.narrow, self.mix = Layer(coarse, fine, size=1), Layer(fine, fine)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return self.mix(fine + functional.interpolate(self.narrow(coarse), scale_factor=2))


def _stage(inputs: int, outputs: int, depth: int) -> nn.Sequential:
    return nn.Sequential(
        Layer(inputs, outputs, 2), *(Layer(outputs, outputs) for _ in range(depth))
    )


class Finder(nn.Module):
    """For each cell of a view, the offset to its person's torso, and its log-odds of having one."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(Layer(N_CHANNELS, 16, 2), _stage(16, 32, 0))
        self.middle, self.coarse = _stage(32, 48, 2), _stage(48, 96, 3)
        self.to_middle, self.to_fine = Rise(96, 48), Rise(48, 32)
        self.head = nn.Linear(32, 4)

    def forward(self, views: Tensor) -> Tensor:
        fine = self.fine(views.permute(0, 3, 1, 2))
        middle = self.middle(fine)
        features = self.to_fine(self.to_middle(self.coarse(middle), middle), fine)
        return self.head(_cells(features)).float().transpose(1, 2)


class Poser(nn.Module):
    """Whether a crop is of a person, which way they face, and where each joint is.

    From behind, depth looks much as from the front. One heat map for both would blur left into
    right, so each facing has its own, and in profile either is right.
    """

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(Layer(N_CHANNELS, 16, 2), _stage(16, _N_FEATURES, 0))
        self.middle, self.coarse = _stage(_N_FEATURES, 64, 2), _stage(64, 128, 2)
        self.whole = nn.Sequential(nn.Flatten(), nn.Linear(128 * 9, 256), nn.ReLU())
        self.coarsest = Layer(128, 128, 2)
        self.context, self.mix = nn.Linear(256, 128), Layer(128, 128)
        self.position = nn.Parameter(torch.zeros(1, HEAT_CELLS // 4, HEAT_CELLS // 4, 128))
        self.to_middle, self.to_fine = Rise(128, 64), Rise(64, _N_FEATURES)
        self.head = nn.Linear(256, 2)
        # For each facing and joint: its heat, its offset from a cell's middle, and its confidence.
        self.readout = nn.Parameter(0.01 * torch.randn(2, _N_JOINTS, _N_FEATURES + 1, 5))

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """Log-odds of a person and of facing away; and for each joint its place and log-odds."""
        odds, features = self.features(crops, crops.shape[0])
        readout = self.readout[(odds[:, 1] > 0).long()]
        return odds, joints_of(features, readout, heat_of(features, readout))

    def features(self, crops: Tensor, n_people: int) -> tuple[Tensor, Tensor]:
        """Each crop's two log-odds, and (cells, features) for the first `n_people` alone."""
        fine = self.fine(crops.permute(0, 3, 1, 2))
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        whole = self.whole(_cells(self.coarsest(coarse)))
        context = self.context(whole[:n_people])[:, None, None] + self.position.to(whole.dtype)
        if (
            self.training
        ):  # Cut with the channels last, or the gradients come back in a slow layout.
            fine, middle, coarse = (
                own.permute(0, 2, 3, 1)[:n_people].permute(0, 3, 1, 2)
                for own in (fine, middle, coarse)
            )
        mixed = self.mix(coarse + context.permute(0, 3, 1, 2))
        return self.head(whole).float(), _cells(self.to_fine(self.to_middle(mixed, middle), fine))


def _cells(features: Tensor) -> Tensor:
    return features.permute(0, 2, 3, 1).flatten(1, 2)


def heat_of(features: Tensor, readout: Tensor) -> Tensor:
    """(crops, joints, cells), as logits."""
    return (features @ readout[:, :, :-1, 0].transpose(1, 2)).transpose(1, 2).float().contiguous()


def votes_around(features: Tensor, readout: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
    """The nine cells around each joint's one, and the place and log-odds that each gives it."""
    steps = torch.arange(9)
    rows = (cells[..., None] // HEAT_CELLS + steps // 3 - 1).clamp(0, HEAT_CELLS - 1)
    columns = (cells[..., None] % HEAT_CELLS + steps % 3 - 1).clamp(0, HEAT_CELLS - 1)
    around = rows * HEAT_CELLS + columns
    own = features[torch.arange(features.shape[0])[:, None, None], around]
    answers = (own @ readout[:, :, :-1, 1:]).float() + readout[:, :, -1:, 1:]
    middles = functional.pad(
        CELL_M * (torch.stack([columns, rows], -1) - (HEAT_CELLS - 1) / 2), (0, 2)
    )
    return around, middles + answers * torch.tensor([0.1, 0.1, 0.2, 1])


def joints_of(features: Tensor, readout: Tensor, heat: Tensor) -> Tensor:
    """(crops, joints, 4): the votes around the hottest cell, weighted by their heat."""
    around, votes = votes_around(features, readout, heat.argmax(2))
    return (heat.detach().gather(2, around).softmax(2)[..., None] * votes).sum(2)
