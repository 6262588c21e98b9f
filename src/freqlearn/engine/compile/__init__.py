"""From recorded arithmetic to machine code, and the way to call it."""
