"""The most similar nodes by cosine.

`matches` turns names into rows. `direct` answers a few queries with NumPy alone. `tiles` compares all pairs,
and `cells` leaves out most of them where the vectors form clusters.
"""

from graphzoom.similar.matches import Matches

__all__ = ["Matches"]
