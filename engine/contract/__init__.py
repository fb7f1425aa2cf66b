"""What goes in and comes out: requests, candidates, results, configuration and errors."""
