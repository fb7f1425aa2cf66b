"""Finding a model's quotes in what the user and the application supplied."""
