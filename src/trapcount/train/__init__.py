"""Training. Needs the ``train`` extra."""

import os

# Read once, when PyTorch loads. Threads that wait by spinning make training many times slower as
# soon as another program wants a core.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
