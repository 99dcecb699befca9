"""The non-local block: every position of a feature map attends to every other."""

from torch import Tensor, nn
from torch.nn import functional as F

# A wider map is cut into 2 x 2 tiles that attend within themselves, at a quarter of the cost.
WIDEST_UNTILED = 56


class NonLocalBlock(nn.Module):
    """Embedded Gaussian and residual. Its output layer starts at zero, so it starts as the identity."""

    def __init__(self, channels: int, scaled: bool = False) -> None:
        super().__init__()
        self.scale = (channels // 2) ** -0.5 if scaled else 1
        self.query = nn.Linear(channels, channels // 2)
        self.key = nn.Linear(channels, channels // 2)
        self.value = nn.Linear(channels, channels // 2)
        self.output = nn.Linear(channels // 2, channels)
        for parameter in self.output.parameters():
            nn.init.zeros_(parameter)

    def forward(self, x: Tensor) -> Tensor:
        """(N, C, side, side) -> the same"""
        tokens = _to_tokens(x)
        # Contiguous 4-D inputs of one width keep this on the path that never builds the attention matrix.
        mixed = F.scaled_dot_product_attention(
            self.query(tokens), self.key(tokens), self.value(tokens), scale=self.scale
        )
        return x + _to_map(self.output(mixed), int(x.shape[-1]))

    def attention(self, x: Tensor, row: int, column: int) -> Tensor:
        """The weights (N, side, side) that one position gives to all. They sum to 1."""
        marker = x.new_zeros(1, 1, *x.shape[-2:])
        marker[..., row, column] = 1
        _, tile, position, _ = _to_tokens(marker).nonzero()[0]
        tokens = _to_tokens(x)
        weights = tokens.new_zeros(*tokens.shape[:3], 1)
        query = self.scale * self.query(tokens[:, tile, position, None])
        weights[:, tile] = (self.key(tokens[:, tile]) @ query.mT).softmax(1)
        return _to_map(weights, x.shape[-1])[:, 0]


def _tiling(side: int) -> tuple[int, int]:
    tiles = 2 if side > WIDEST_UNTILED and side % 2 == 0 else 1
    return tiles, side // tiles


def _to_tokens(x: Tensor) -> Tensor:
    """(N, C, side, side) -> (N, tiles, positions, C)"""
    tiles, side = _tiling(int(x.shape[-1]))
    grid = x.reshape(-1, int(x.shape[1]), tiles, side, tiles, side)
    return grid.permute(0, 2, 4, 3, 5, 1).flatten(3, 4).flatten(1, 2).contiguous()


def _to_map(tokens: Tensor, map_side: int) -> Tensor:
    tiles, side = _tiling(map_side)
    grid = tokens.reshape(-1, tiles, tiles, side, side, int(tokens.shape[-1]))
    return grid.permute(0, 1, 3, 2, 4, 5).flatten(3, 4).flatten(1, 2).permute(0, 3, 1, 2)
