"""The one reader of delimited text, under edge lists, features, labels and vectors."""
