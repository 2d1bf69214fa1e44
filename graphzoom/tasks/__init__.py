"""What users do with vectors and heads: classifying, scoring, comparing and drawing."""
