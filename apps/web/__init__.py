"""The server that `mrc-ere serve` starts: a JSON API, and the page that uses it."""
