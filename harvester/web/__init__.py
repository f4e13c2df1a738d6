"""What the web does, and how we answer it: URLs, scope, markup, compression, pace, traps."""
