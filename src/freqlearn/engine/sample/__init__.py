"""From a likelihood to the posterior of a population and its people."""
