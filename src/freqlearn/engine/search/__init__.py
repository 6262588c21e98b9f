"""From a likelihood to its optimum."""
