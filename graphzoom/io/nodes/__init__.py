"""From tables and matrices with a row per node to features and labels."""
