"""Plain PyTorch networks. All take RGB batches of shape (N, 3, size, size) with values from 0 to 255."""
