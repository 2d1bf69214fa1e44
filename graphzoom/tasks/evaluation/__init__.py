"""How good vectors are: at predicting labels, at clustering, and at predicting held-out edges."""
