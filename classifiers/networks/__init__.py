"""The torch side of the heads. Import these modules only after `require_extra("torch", ...)`."""

import graphzoom.neural  # noqa: F401  (it must prepare OpenMP before torch loads)
