"""One module per peer, named after it, that defines `contests(options)`."""
