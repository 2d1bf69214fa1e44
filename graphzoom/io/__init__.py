"""From users' files and objects to graphs, labels and vectors, and back."""
