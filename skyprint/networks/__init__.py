"""Plain PyTorch networks. All take RGB batches of shape (N, 3, size, size) with values from 0 to 255."""

import sys

# timm imports wandb wherever it is installed, for a helper that we never call.
if "wandb" not in sys.modules:
    sys.modules["wandb"] = None  # type: ignore[assignment]
    try:
        import timm  # noqa: F401
    finally:
        del sys.modules["wandb"]
