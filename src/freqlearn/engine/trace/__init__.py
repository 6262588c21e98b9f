"""From a model's rules to a record of their arithmetic."""
