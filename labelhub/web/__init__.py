"""HTTP for `labelhub serve`. An event loop does all waiting on clients, and threads run Django."""
