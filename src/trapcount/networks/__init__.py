"""PyTorch networks. Needs the ``train`` extra."""
